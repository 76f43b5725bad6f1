"""Draws varied lessons from labelled turns, so that nothing but the meaning of a turn gives its label away."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from querylift.resolve.builtin.units import SHAPES, Splitter
from querylift.resolve.builtin.window import Window, build_glance, build_window
from querylift.text.language import language
from querylift.text.tokens import content_words
from querylift.train.dialogues import Example
from querylift.train.loss import Lesson
from querylift.train.targets import find_programme
from querylift.types import Turn

_NAME_SHAPES = frozenset(map(SHAPES.index, ("title", "upper", "code", "n", "nr", "ns", "nt", "nz")))
# The share of turns that teach the glance, by whether they are follow-ups.
_GLANCES = {False: 0.5, True: 0.18}
_FILLERS = {
    "zh": ("那", "那么", "好的，", "请问", "对了，", "嗯，", "明白了，", "还有，", "再问一下，", "谢谢，那"),
    "en": ("ok ", "OK, ", "and ", "so ", "also, ", "Thanks. ", "Got it. ", "hmm ", "btw ", "One more thing: "),
}


@dataclass(frozen=True, kw_only=True)
class Material:
    """Each pass takes all of `examples`, `extra_ratio` as many from `extra`, and some `standalone` questions."""

    examples: Sequence[Example]
    extra: Sequence[Example] = ()
    standalone: Sequence[str] = ()
    extra_ratio: float = 0.2

    def draw(self, splitter: Splitter, words: Sequence[str], seed: int) -> Iterator[Lesson]:
        rng = random.Random(seed)
        spare_names: dict[int, tuple[int, ...]] = {}
        while True:
            for example in (_retype(example, rng) for example in _draw_pass(self, rng)):
                if rng.random() < _GLANCES[example.dependent]:
                    yield Lesson(build_glance(splitter, example.query, example.history), example.dependent)
                    if not example.dependent:
                        continue
                for lesson in _teach(example, splitter, words, rng):
                    yield replace(lesson, window=_swap_names(lesson.window, spare_names, rng))


def _draw_pass(material: Material, rng: random.Random) -> list[Example]:
    examples = material.examples
    openers: dict[str, list[str]] = {"zh": [], "en": []}
    outside: dict[str, list[str]] = {"zh": [], "en": []}
    for example in examples:
        openers[language(example.history[0].content)].append(example.history[0].content)
    for question in material.standalone:
        outside[language(question)].append(question)
    drawn = rng.sample(material.extra, min(len(material.extra), int(len(examples) * material.extra_ratio)))
    for example in examples:
        # The gate learns faster than the writer, so follow-ups get most of the time.
        if example.dependent or rng.random() < 0.8:
            drawn.append(example)
        chance, tongue = rng.random(), language(example.history[0].content)
        if chance < 0.05 and example.dependent:
            drawn.append(replace(example, query=example.rewrite))
        elif chance > 0.92:
            question = rng.choice(outside[tongue] if outside[tongue] and rng.random() < 0.3 else openers[tongue])
            if rng.random() < 0.3 and len(keywords := content_words(question)) > 1:
                question = ("" if tongue == "zh" and rng.random() < 0.8 else " ").join(keywords)
            drawn.append(replace(example, query=question, rewrite=question))
    rng.shuffle(drawn)
    return drawn


def _retype(example: Example, rng: random.Random) -> Example:
    """The same turn as another person might type it."""
    query, history = example.query, example.history
    if rng.random() < 0.06:
        query = rng.choice(_FILLERS[language(query)]) + query
    chance = rng.random()
    if chance < 0.1:
        query = query.lower()
    elif chance < 0.4:
        query = query[:1].upper() + query[1:]
        history = tuple(Turn(turn.role, turn.content[:1].upper() + turn.content[1:]) for turn in history)
    return replace(example, query=query, history=history, rewrite=example.rewrite if example.dependent else query)


def _swap_names(window: Window, spare: dict[int, tuple[int, ...]], rng: random.Random) -> Window:
    """Trades a few nouns and names for earlier lessons', throughout, so that no conversation is learnt by heart."""
    swaps = {}
    for key, unit in {slot.unit.key: slot.unit for slot in window.slots if slot.unit.shape in _NAME_SHAPES}.items():
        is_name = SHAPES[unit.shape] != "title" or len(unit.pieces) > 1
        if is_name and rng.random() < 0.06:
            swaps[key], spare[unit.shape] = spare.get(unit.shape, unit.pieces), unit.pieces
    slots = [
        slot._replace(unit=slot.unit._replace(pieces=swaps[slot.unit.key])) if slot.unit.key in swaps else slot
        for slot in window.slots
    ]
    return replace(window, slots=slots)


def _teach(example: Example, splitter: Splitter, words: Sequence[str], rng: random.Random) -> Iterator[Lesson]:
    """Time goes by the length of the window, so the conversation often starts later than it did."""
    histories = [example.history]
    questions = [index for index, turn in enumerate(example.history) if turn.role == "user"]
    if example.resolved_history and len(questions) > 1 and rng.random() < (0.45 if example.dependent else 0.6):
        start = rng.choice([questions[-1], *questions[1:]])
        histories.insert(0, (example.resolved_history[start], *example.history[start + 1 :]))
    for history in histories:
        window = build_window(splitter, example.query, history)
        programme = find_programme(window, example.rewrite, words) if example.dependent else None
        if programme or not example.dependent:
            yield Lesson(window, example.dependent, programme)
            return
    if example.resolved_history and rng.random() < 0.5:
        yield Lesson(window, dependent=True)
