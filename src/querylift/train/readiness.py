"""Whether a file can teach a model anything. It needs no torch, so the answer comes at once."""

from collections import Counter
from collections.abc import Callable

from tokenizers import Tokenizer

from querylift.errors import InputError
from querylift.files.datasets import LabelledTurn
from querylift.llm.replies import UNCHANGED
from querylift.resolve.builtin.folder import SHIPPED, TOKENIZER, read_manifest
from querylift.resolve.builtin.units import Splitter
from querylift.resolve.builtin.window import build_window
from querylift.text.provenance import unsupported_content
from querylift.text.tokens import fold, tokenize
from querylift.train.labelled import LABEL_ADVICE, LABELLED_BY, Labelled, is_follow_up
from querylift.train.targets import find_programme

LEAST_TURNS, ADVISED_TURNS, LEAST_FOLLOW_UPS = 20, 300, 5


def describe(data: Labelled) -> str:
    follow_ups = sum(map(is_follow_up, data.turns))
    labellers = Counter(str(name) for turn in data.turns if (name := turn.extra.get(LABELLED_BY)))
    return (
        f"{data.name}: {len(data.turns):,} labelled turns, of which {follow_ups:,} are follow-ups and "
        f"{len(data.turns) - follow_ups:,} stand alone."
    ) + "".join(f" {count:,} are model-labelled, by {name}." for name, count in labellers.most_common(3))


def check_ready(data: Labelled, *, sft: bool) -> list[str]:
    """The warnings that the data deserves. Raises InputError if training on it would be of no use."""
    count, follow_ups = len(data.turns), list(filter(is_follow_up, data.turns))
    if count < LEAST_TURNS:
        too_few = (
            f"Too few rows: {data.name} has {count} labelled turn(s) with a history, and training needs {LEAST_TURNS}. "
            f"Aim for {ADVISED_TURNS} or more, each with a query, a history and a rewrite."
        )
        raise InputError("\n".join([too_few, *data.skipped, LABEL_ADVICE]))
    if len(follow_ups) < LEAST_FOLLOW_UPS:
        raise InputError(
            f"One class only: {count - len(follow_ups):,} of the {count:,} turns stand alone, and training needs at "
            f"least {LEAST_FOLLOW_UPS} follow-ups. Add turns whose rewrite restores what the query left out, or make "
            "some from your questions with: querylift augment FILE --generator follow-up"
        )
    warnings = []
    if count < ADVISED_TURNS:
        warnings.append(
            f"Few rows: {count} labelled turns may teach little, and cannot show a small change. "
            f"Aim for {ADVISED_TURNS} or more."
        )
    if len(follow_ups) == count:
        warnings.append(
            f"One class only: all {count:,} turns are follow-ups. Standalone ones will be made from your questions, "
            f"but real ones teach better when to leave a turn alone. Add some, with {UNCHANGED} as the rewrite."
        )
    can_copy = _has_only_known_words if sft else _writer_can_copy()
    if lost := [turn for turn in follow_ups if not can_copy(turn)]:
        problem = _explain_copying(lost, len(follow_ups))
        if len(follow_ups) - len(lost) < LEAST_FOLLOW_UPS:
            raise InputError(f"{problem} Training needs at least {LEAST_FOLLOW_UPS} that can be copied.")
        outcome = "They teach what the guard will roll back." if sft else "They teach only that a turn is a follow-up."
        warnings.append(f"{problem} {outcome}")
    return warnings


def _has_only_known_words(turn: LabelledTurn) -> bool:
    return not unsupported_content(turn.query, turn.rewrite, turn.history)


def _writer_can_copy() -> Callable[[LabelledTurn], bool]:
    words, splitter = read_manifest(SHIPPED).words, Splitter(Tokenizer.from_file(str(SHIPPED / TOKENIZER)))
    return lambda turn: bool(find_programme(build_window(splitter, turn.query, turn.history), turn.rewrite, words))


def _explain_copying(lost: list[LabelledTurn], follow_ups: int) -> str:
    first = lost[0]
    said = fold("\n".join([first.query, *(turn.content for turn in first.history)]))
    unsaid = [token.text for token in tokenize(first.rewrite) if token.text not in said]
    new = unsupported_content(first.query, first.rewrite, first.history) or unsaid
    cause = (
        f"adds {', '.join(map(repr, new[:3]))}" if new else "needs words that the model does not see, such as old ones"
    )
    return (
        f"{len(lost):,} of {follow_ups:,} rewrites cannot be copied from their conversation. "
        f"The first, in {first.where}, {cause}. Write each with the words of the query and the last few messages, "
        "as they are spelt there."
    )
