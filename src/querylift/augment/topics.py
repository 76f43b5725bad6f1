"""Makes a follow-up by rule: the question's topic is raised in an earlier turn, and the last only points to it."""

import re
from collections.abc import Iterator
from random import Random

from querylift.augment.fixed import STAND_INS, Masked
from querylift.text.language import language
from querylift.text.tokens import is_function_word
from querylift.text.wordlists import read_sections
from querylift.types import Turn

_WORD = rf"[\w{STAND_INS}-]+"
_NAME = rf"(?:[A-Z]{_WORD}|[{STAND_INS}])"
_PHRASE_ENDS = r"(?=\W*$|,| (?:in|on|at|for|from|with|to|by|if|when|after|before|without)\b)"
# English has no tagger here, so only phrases with a sure start and a sure end are taken.
_ENGLISH_TOPIC = re.compile(
    rf"(?:(?:(?:the|my|our|your) |(?<!ce )(?<!times )(?<![{STAND_INS}] )an? |(?<=for )|(?<=about ))"
    rf"{_WORD}(?: {_WORD}){{0,2}}?{_PHRASE_ENDS}"
    rf"|(?:the )?{_NAME}(?: {_NAME})*(?![\w'’]))"
)
_BEFORE_A_SUBJECT = re.compile(r"\b(?:do|does|did|can|could|will|would|should|is|are|was|were|has|have) $", re.I)
_LEADS_TO_A_NAME = re.compile(r"\b(?:does|did|is|was|can|will|to|in|on|for|of|with|about|from|use|install) $", re.I)


def lead_ins(query: str, random: Random) -> Iterator[tuple[tuple[Turn, ...], str]]:
    """Histories, each with its last turn. There are none if the question has no clear topic."""
    masked, spoken = Masked.of(query.strip()), language(query)
    splits = list((_chinese_splits if spoken == "zh" else _english_splits)(masked.text))
    openings = read_sections("lead_ins", "querylift.augment")[spoken]
    for at, opening in enumerate(random.sample(openings, len(openings)) if splits else ()):
        topic, turn = splits[at % len(splits)]
        asked, answered = (masked.restore(part.replace("{topic}", topic)) for part in opening.split(" | "))
        yield (Turn("user", asked), Turn("assistant", answered)), masked.restore(turn)


def _english_splits(text: str) -> Iterator[tuple[str, str]]:
    starts = (_ENGLISH_TOPIC.match(text, gap.end()) for gap in re.finditer(" ", text))
    for found in filter(None, starts):
        before, topic, after = text[: found.start()], found[0], text[found.end() :]
        words = topic.split()[1:] or [topic]
        is_name = not any(word.islower() for word in words)
        is_subject = _BEFORE_A_SUBJECT.search(before)
        if any(map(is_function_word, words)):
            continue
        if is_name and (not _LEADS_TO_A_NAME.search(before) or not (is_subject or re.match(_PHRASE_ENDS, after))):
            continue
        # After an auxiliary, a plain phrase may run on into the verb: "does the warranty cover".
        if is_name or not is_subject or re.fullmatch(r"\w+ (?:is|are) ", before):
            is_plural = not is_name and re.search("[^su]s$", topic)
            yield topic, before + (("they" if is_subject else "them") if is_plural else "it") + after


def _chinese_splits(text: str) -> Iterator[tuple[str, str]]:
    import rjieba

    tags = "".join(_shape(word, tag) * len(word) for word, tag in rjieba.tag(text, False))
    for run in re.finditer("[np]+", tags):
        before, topic, after = text[: run.start()], text[run.start() : run.end()], text[run.end() :]
        if len(topic) < 2 or len(re.findall(r"\w", before + after)) < 3:
            continue
        follows_a_verb = tags[: run.start()].endswith("v") and before[-1] not in "是有"
        if before in ("", "请问") and after[0].isalnum():
            yield topic, before + after.removeprefix("的")
            if "p" not in run[0]:
                yield topic, f"{before}它{after}"
        elif follows_a_verb and after.startswith("的"):
            yield topic, before + (after[1:] if "p" in run[0] else f"它{after}")
        elif follows_a_verb and not after.strip("？?。吗呢"):
            yield topic, before + after


def _shape(word: str, tag: str) -> str:
    """ "n" for a thing, "p" for a person or a place, which 它 does not fit, "v" for a verb, and "-" for the rest."""
    if tag.startswith(("nr", "ns")) or (tag == "n" and word[-1] in "员工妇人者生户师童"):
        return "p"
    if tag.startswith(("n", "vn", "eng", "j", "b")) or re.match(f"[{STAND_INS}]", word):
        return "n"
    return "v" if tag == "v" else "-"
