"""Reads the layout of one turn: its clauses, bold text, and the lists that an ordinal can point into."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import groupby

from querylift.resolve.builtin.units import Unit

_MARKUP = re.compile(
    r"\[\^?\d+(?:, ?\d+)*\]|【\d+】|\]\([^)\s]*\)|\*\*|`+|\|"
    r"|^[ \t]*(?:#+ |[-*•+] |\d{1,2}(?:[.)] |[、）]|\.(?=[^\d\s])))",
    re.MULTILINE,
)
_ITEM = re.compile(r" ?(?:[-*•+] |\*{0,2}\d{1,2}(?:[)、）]|\.(?!\d))|\|)")
_TABLE_RULE = re.compile(r"[ |:-]*--[ |:-]*")
_BOLD = re.compile(r"\*\*[^*\n]+\*\*")
_SENTENCE_ENDS = frozenset(".。!?:")
_CLAUSE_ENDS = _SENTENCE_ENDS | frozenset(",;、")
_JOINERS = frozenset({"and", "or", "和", "或", "与", "及", "以及", "或者", "还是"})
_LONGEST_CLAUSE = 10

_ORDINAL = re.compile(
    r"第\s?([1-9一二三四五六七八九])|(?:#|\b(?:number|no\.|option|step|item) ?)([1-9])\b|\b([1-9])(?:st|nd|rd|th)\b"
    r"|\b(first|second|third|fourth|fifth|sixth|former|middle)\b|(前者|前一|前面那|头一|中间)"
    r"|(?P<last>\b(?:last|latter|final)\b|最后|后者|后一|后面那)",
    re.IGNORECASE,
)
_PLACES = {
    **{name: place for place, name in enumerate("一二三四五六七八九", 1)},
    **{name: place for place, name in enumerate(("first", "second", "third", "fourth", "fifth", "sixth"), 1)},
    **{"middle": 2, "中间": 2},
    **{str(place): place for place in range(1, 10)},
}
LAST = -1


@dataclass(frozen=True)
class Placed:
    """A unit with its place in the layout. `item` counts from 1, and is 0 outside any list."""

    unit: Unit
    line: int
    item: int = 0
    last_item: bool = False
    bulleted: bool = False
    bold: bool = False

    def picked_by(self, ordinals: frozenset[int]) -> bool:
        return self.item in ordinals or (self.last_item and LAST in ordinals)


def find_ordinals(query: str) -> frozenset[int]:
    """The list places that a query may name, such as {2} for 第二个. The model decides whether it does."""
    return frozenset(
        LAST if match["last"] else _PLACES.get(match[match.lastindex or 0].lower(), 1)
        for match in _ORDINAL.finditer(query)
    )


def outline(text: str, units: list[Unit]) -> list[list[Placed]]:
    """The turn's clauses in order, without Markdown and citations."""
    hidden = {position for match in _MARKUP.finditer(text) for position in range(*match.span())}
    bold = {position for match in _BOLD.finditer(text) for position in range(*match.span())}
    starts = [unit.start for unit in units]
    lines = [line for line in re.finditer(r"[^\n]+", text) if line[0].strip()]
    items = _number_lines([line[0] for line in lines])
    clauses: list[list[Placed]] = []
    for number, (line, item) in enumerate(zip(lines, items, strict=True)):
        if _TABLE_RULE.fullmatch(line[0]):
            continue
        inside = units[bisect_left(starts, line.start()) : bisect_left(starts, line.end())]
        shown = [unit for unit in inside if unit.start not in hidden]
        is_last = item > 0 and item + 1 not in items[number + 1 :]
        places = [(item, is_last)] * len(shown) if item else _number_inline(shown)
        placed = [
            Placed(unit, number, place, last, item > 0, unit.start in bold)
            for unit, (place, last) in zip(shown, places, strict=True)
        ]
        clauses.extend(_cut_clauses(placed))
    return clauses


def _number_lines(lines: list[str]) -> list[int]:
    items, count = [], 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_header = _TABLE_RULE.fullmatch(line) or (line.startswith("|") and _TABLE_RULE.fullmatch(following))
        is_item = bool(_ITEM.match(line)) and not is_header
        # An indented line belongs to the item above it, and any other text ends the list.
        count = count + 1 if is_item else count if line.startswith(("  ", "\t")) else 0
        items.append(count)
    return items


def _number_inline(units: list[Unit]) -> list[tuple[int, bool]]:
    """Counts the members of "A, B and C" or "甲、乙和丙" in each sentence."""
    places: list[tuple[int, bool]] = []
    sentence_of, sentence = [], 0
    for unit in units:
        sentence_of.append(sentence)
        sentence += unit.key in _SENTENCE_ENDS
    for _, members in groupby(zip(sentence_of, units, strict=True), key=lambda pair: pair[0]):
        words = [unit.word if unit.opens_word else "" for _, unit in members]
        separators = {";"} if ";" in words else _JOINERS | ({"、"} if "、" in words else {","})
        counts, count = [], 1
        for previous, word in zip(["", *words], words, strict=False):
            count += previous in separators and word not in separators
            counts.append(count)
        places.extend((place, place == count) if count > 1 else (0, False) for place in counts)
    return places


def _cut_clauses(line: list[Placed]) -> list[list[Placed]]:
    clauses: list[list[Placed]] = []
    for placed in line:
        clause = clauses[-1] if clauses else []
        is_full = len(clause) >= _LONGEST_CLAUSE and placed.unit.opens_word
        if not clause or is_full or clause[-1].unit.key in _CLAUSE_ENDS or clause[-1].bold != placed.bold:
            clauses.append([placed])
        else:
            clause.append(placed)
    return clauses
