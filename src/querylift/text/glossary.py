"""Find a glossary's terms in a text, in one pass."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from unicodedata import normalize

from querylift.errors import ConfigError
from querylift.text.term_edges import case_fits, term_end
from querylift.text.tokens import plain

MAX_TERMS = 1_000_000

Group = tuple[str, ...]

_GAP = re.compile(r"[\s\-–]+")


class Match(NamedTuple):
    """A term at `text[start:end]`, as it was typed. `term` is the glossary's spelling, without the `plural` s.

    `groups` are the synonym groups that list it, one for each sense. `expansions` go one way only.
    """

    text: str
    start: int
    end: int
    term: str
    groups: tuple[Group, ...] = ()
    expansions: Group = ()
    plural: bool = False

    @property
    def senses(self) -> list[Group]:
        """For each sense, the other ways to say the term."""
        return [
            tuple(other for other in dict.fromkeys((*self.expansions, *group)) if other != self.term)
            for group in self.groups or ((),)
        ]


def term_key(text: str) -> str:
    """What two spellings of one term share. Case, width, hyphens and spacing do not count."""
    return " ".join(plain(text).replace("-", " ").replace("–", " ").split())


class Glossary:
    """Groups of terms that mean the same, and terms that expand one way. Groups that share a term stay apart.

    >>> Glossary([["FCF", "free cash flow"]], {"AAPL": ["Apple"]}).find("AAPL的FCF是多少")[1].senses
    [('free cash flow',)]
    """

    def __init__(
        self, groups: Iterable[Sequence[str]] = (), expansions: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        from ahocorasick_rs import AhoCorasick

        distinct = {frozenset(group): group for group in map(_terms, groups) if len(group) > 1}
        self.groups: tuple[Group, ...] = tuple(distinct.values())
        self.expansions: Mapping[str, Group] = {
            normalize("NFC", term): _terms(to) for term, to in (expansions or {}).items()
        }
        if sum(map(len, self.groups)) + len(self.expansions) > MAX_TERMS:
            raise ConfigError(f"A glossary holds at most {MAX_TERMS:,} terms. Split it, or remove some.")
        # Each listing is a spelling with its group, or with None if it expands one way.
        self._listings: dict[str, list[tuple[str, Group | None]]] = {}
        for group in self.groups:
            for term in group:
                self._listings.setdefault(term_key(term), []).append((term, group))
        for term in self.expansions:
            self._listings.setdefault(term_key(term), []).append((term, None))
        self._listings.pop("", None)
        self._keys = list(self._listings)
        self._automaton = AhoCorasick(self._keys, store_patterns=False)

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, term: object) -> bool:
        return isinstance(term, str) and any(match.text == term for match in self.find(term))

    def __repr__(self) -> str:
        return f"<Glossary of {len(self):,} terms, {self.digest}>"

    @cached_property
    def digest(self) -> str:
        """Changes whenever the contents do."""
        return hashlib.sha256(repr((self.groups, self.expansions)).encode()).hexdigest()[:12]

    def find(self, text: str) -> list[Match]:
        """The terms in a text, in order. Where two overlap, the earlier and then the longer one wins."""
        key, places = _key_with_places(text)
        found = self._automaton.find_matches_as_indexes(key, overlapping=True)
        matches: list[Match] = []
        for index, start, end in sorted(found, key=lambda one: (one[1], -one[2])):
            is_free = not matches or places[start] >= matches[-1].end
            if is_free and (match := self._match(self._keys[index], text, places[start], places[end - 1] + 1)):
                matches.append(match)
        return matches

    def ambiguous(self) -> dict[str, tuple[Group, ...]]:
        """The terms that are in more than one group, with those groups."""
        shared = ((one[0][0], _groups(one)) for one in self._listings.values() if len(one) > 1)
        return {term: groups for term, groups in shared if len(groups) > 1}

    def _match(self, key: str, text: str, start: int, end: int) -> Match | None:
        stop = term_end(text, start, end)
        if stop is None:
            return None
        fitting = [listing for listing in self._listings[key] if case_fits(listing[0], text, start, end, stop)]
        if not fitting:
            return None
        expansions = tuple(to for term, group in fitting if group is None for to in self.expansions[term])
        return Match(text[start:stop], start, stop, fitting[0][0], _groups(fitting), expansions, stop > end)


def _terms(terms: Sequence[str]) -> Group:
    listed = [terms] if isinstance(terms, str) else terms
    # A Mac may store é as two characters, and nobody types it so.
    return tuple(dict.fromkeys(" ".join(words) for term in listed if (words := normalize("NFC", term).split())))


def _groups(listings: Iterable[tuple[str, Group | None]]) -> tuple[Group, ...]:
    return tuple(dict.fromkeys(group for _, group in listings if group))


def _key_with_places(text: str) -> tuple[str, Sequence[int]]:
    """The text spelt as keys are, and where each of its characters was."""
    lowered = plain(text)
    key = _GAP.sub(" ", lowered)
    if len(key) == len(text):
        return key, range(len(text))
    dropped = {at for gap in _GAP.finditer(lowered) for at in range(gap.start() + 1, gap.end())}
    return key, [at for at in range(len(text)) if at not in dropped]
