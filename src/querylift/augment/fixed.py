"""The parts of a question that no rule may touch."""

import re
from dataclasses import dataclass

from querylift.text.language import HAN, has_chinese
from querylift.text.names import likely_chinese_names, names
from querylift.text.numbers import numbers
from querylift.text.polarity import negations
from querylift.text.tokens import Token, tokenize

STAND_INS = "\U000f0000-\U000ffffd"
_FIRST_STAND_IN = 0xF0000
_QUOTED = r"""```.*?```|`[^`]+`|"[^"]+"|“[^”]+”|‘[^’]+’|「[^」]+」|『[^』]+』|《[^》]+》|(?<!\w)'[^']+'(?!\w)"""
_PIECE = re.compile(rf"(?P<whole>{_QUOTED}|[{STAND_INS}]+|[０-９]+)|[!#-_a-~]+(?<![?!.,;:])", re.DOTALL)
_LOOKS_LIKE_CODE = re.compile(r"[0-9_/@\\=+#<>{}$%|*^\[\]]|[.:]\w|[a-z][A-Z]|\w\(|^-|[A-Z]{2}-[A-Z]")
_HAN_OR_LETTERS = re.compile(rf"[{HAN}]+|[A-Za-z]+")


@dataclass(frozen=True)
class Masked:
    """A text with one private-use character in place of each quotation, code, path and run of digits."""

    text: str
    hidden: dict[int, str]

    @classmethod
    def of(cls, text: str) -> "Masked":
        hidden: dict[int, str] = {}

        def hide(piece: re.Match[str]) -> str:
            if not (piece["whole"] or _LOOKS_LIKE_CODE.search(piece[0])):
                return piece[0]
            code = _FIRST_STAND_IN + len(hidden)
            hidden[code] = piece[0]
            return chr(code)

        return cls(_PIECE.sub(hide, text), hidden)

    def restore(self, text: str) -> str:
        return text.translate(self.hidden) if self.hidden else text


def open_words(masked: str) -> list[Token]:
    """The words of a masked text that may be respelled or replaced: no name, number, unit or negation."""
    # A digit for each stand-in, so that the unit after it is read as one.
    facts = numbers(re.sub(f"[{STAND_INS}]", "7", masked)), names(masked), negations(masked)
    taken = {at for found in facts for one in found for at in range(one.start, one.end)}
    chinese_names = likely_chinese_names(masked) if has_chinese(masked) else []
    taken.update(
        at for name in chinese_names for one in re.finditer(re.escape(name), masked) for at in range(*one.span())
    )
    words = (word for word in tokenize(masked) if _HAN_OR_LETTERS.fullmatch(word.text))
    return [word for word in words if taken.isdisjoint(range(word.start, word.end))]
