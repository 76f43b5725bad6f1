"""Makes a follow-up by rule: the question's topic is raised in an earlier turn, and the last only points to it."""

import re
from collections.abc import Iterator
from itertools import accumulate
from random import Random

from querylift.augment.fixed import STAND_INS, Masked
from querylift.text.language import language
from querylift.text.tokens import is_function_word
from querylift.text.wordlists import read_sections, read_words
from querylift.types import Turn

_WORD = rf"[\w{STAND_INS}-]+"
_NAME = rf"(?:[A-Z]{_WORD}|[{STAND_INS}])"
_PHRASE_ENDS = r"(?=\W*$|,| (?:in|on|at|for|from|with|to|by|if|when|after|before|without)\b)"
_DETERMINER = r"(?:the|my|our|your|an?) "
_PHRASE = rf"(?P<topic>(?:{_DETERMINER})?{_WORD}(?: {_WORD}){{0,2}}?)"
_NOUN_PHRASE = rf"(?={_DETERMINER}|{_NAME}){_PHRASE}"
_AUXILIARY = r"(?i:\b(?:do|does|did|can|could|will|would|should|must))"
_BE = r"(?i:\b(?:is|are|was|were))"
_TRANSITIVE, _INTRANSITIVE = (
    "|".join(sorted(read_words("lead_ins", heading, package="querylift.augment")))
    for heading in ("transitive", "intransitive")
)
_VERB = f"(?:{_TRANSITIVE}|{_INTRANSITIVE})"
_ASKER = r"\b(?:I|we|you|[Hh]ow to|[Ww]ho)"
# English has no tagger here, so only phrases with a sure start and a sure end are taken.
# The group `gone` gives way to the word beside its pattern: the first for one thing, the second for several.
_ENGLISH_TOPICS = [
    (re.compile(pattern), one, several)
    for pattern, one, several in (
        (rf"{_AUXILIARY} (?P<gone>{_PHRASE}) {_VERB}\b(?!(?: \w\w\w+)? {_VERB}\b)", "it", "they"),
        (rf"{_AUXILIARY} (?P<gone>(?P<topic>{_NAME}(?: {_NAME})*)) (?!{_WORD} {_VERB}\b)[a-z]", "it", "they"),
        (rf"{_BE} (?P<gone>{_PHRASE}) (?:\w\w+[^e\W]ed|paid|sent|kept|\w+able|free|safe){_PHRASE_ENDS}", "it", "they"),
        (rf"^(?i:what|where|when|who|how \w+) {_BE} (?P<gone>{_NOUN_PHRASE})\W*$", "it", "they"),
        (rf"(?:{_ASKER} (?:{_TRANSITIVE})s?|\babout) (?P<gone>{_PHRASE})(?<!ly|ed){_PHRASE_ENDS}", "it", "them"),
        (rf"(?:{_ASKER} \w+|\b(?:{_TRANSITIVE}|to|with|from)) (?P<gone>{_NOUN_PHRASE}){_PHRASE_ENDS}", "it", "them"),
        (rf"\b(?:the|any) {_WORD}(?: {_WORD})?(?P<gone> (?:of|for) {_PHRASE})\W*$", "", ""),
        (rf"{_BE} there (?P<gone>(?=an? ){_PHRASE}){_PHRASE_ENDS}", "one", "one"),
        (rf" (?P<gone>(?P<topic>{_NAME}(?: {_NAME})*)['’]s) \w", "its", "its"),
    )
]
_PLURAL = re.compile(r"(?:[^isu]s|men|children|people)$")
# What a Chinese question asks about its subject starts with one of these.
_CHINESE_PREDICATE = re.compile(
    "有|是|怎|如何|由谁|谁|需要|要|可以|能|会|支持|包括|包含|在哪|去哪|多久|多少|多长|什么时候|几|为什么|被|一般|无法"
)
_CHINESE_OPENING = re.compile("(?:你好|您好)?[，,]?(?:请问)?[，,]?(?:为什么|为啥)?")
_NO_CHINESE_SUBJECT = re.compile("[，,。？?！!哪这那它他她你]|什么|我(?!们?的)|[不没还都也就才的]$")


def lead_ins(query: str, random: Random) -> Iterator[tuple[tuple[Turn, ...], str]]:
    """Histories, each with its last turn. There are none if the question has no clear topic."""
    masked, spoken = Masked.of(query.strip()), language(query)
    found = dict.fromkeys((_chinese_splits if spoken == "zh" else _english_splits)(masked.text))
    splits = [(topic, turn) for topic, turn in found if any(map(str.isalpha, masked.restore(topic)))]
    openings = read_sections("lead_ins", "querylift.augment")[spoken]
    for at, opening in enumerate(random.sample(openings, len(openings)) if splits else ()):
        topic, turn = splits[at % len(splits)]
        asked, answered = (masked.restore(part.replace("{topic}", topic)) for part in opening.split(" | "))
        yield (Turn("user", asked), Turn("assistant", answered)), masked.restore(turn)


def _english_splits(text: str) -> Iterator[tuple[str, str]]:
    for pattern, one, several in _ENGLISH_TOPICS:
        for found in pattern.finditer(text):
            topic = found["topic"]
            words = re.sub(f"^{_DETERMINER}", "", topic).split()
            if any(map(is_function_word, words)):
                continue
            before, after = text[: found.start("gone")], text[found.end("gone") :]
            is_plural = words[-1].islower() and _PLURAL.search(topic)
            agreed = re.search(r"\b(?:(do|are|were)|does|is|was) $", before, re.IGNORECASE)
            yield topic, before + (several if (agreed[1] if agreed else is_plural) else one) + after


def _chinese_splits(text: str) -> Iterator[tuple[str, str]]:
    import rjieba

    tagged = rjieba.tag(text, False)
    tags = "".join(_shape(word, tag) * len(word) for word, tag in tagged)
    yield from _without_subject(text, tagged)
    for run in re.finditer("[np]+", tags):
        before, topic, after = text[: run.start()], text[run.start() : run.end()], text[run.end() :]
        if len(topic) < 2 or len(re.findall(r"\w", before + after)) < 3:
            continue
        follows_a_verb = tags[: run.start()].endswith("v") and before[-1] not in "是有会要能请"
        if before in ("", "请问") and after[0].isalnum():
            yield topic, before + after.removeprefix("的")
            if "p" not in run[0] and after.startswith(("的", "怎", "支持", "是", "有")):
                yield topic, f"{before}它{after}"
        elif follows_a_verb and after.startswith("的"):
            yield topic, before + (after[1:] if "p" in run[0] else f"它{after}")
        elif follows_a_verb and not after.strip("？?。吗呢"):
            yield topic, before + after


def _without_subject(text: str, tagged: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Chinese may leave out all that comes before the predicate, whatever the tagger makes of it."""
    start = len(opening[0]) if (opening := _CHINESE_OPENING.match(text)) else 0
    starts = accumulate((len(word) for word, _ in tagged), initial=0)
    end = next((at for at in starts if at >= start and _CHINESE_PREDICATE.match(text, at)), start)
    topic = text[start:end].strip()
    if len(topic) > 1 and len(text[end:].rstrip("？?。")) > 2 and not _NO_CHINESE_SUBJECT.search(topic):
        yield topic, text[:start] + text[end:]


def _shape(word: str, tag: str) -> str:
    """ "n" for a thing, "p" for a person or a place, which 它 does not fit, "v" for a verb, and "-" for the rest."""
    if tag.startswith(("nr", "ns")) or (tag == "n" and word[-1] in "员工妇人者生户师童"):
        return "p"
    if tag.startswith(("n", "vn", "eng", "j", "b")) or re.match(f"[{STAND_INS}]", word):
        return "n"
    return "v" if tag == "v" else "-"
