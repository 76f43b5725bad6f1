"""Whether two wordings agree on their facts: numbers, units, codes, names, negations and opposites.

Each function gives the first difference as a phrase for a trace, or None. A difference of spelling alone
(1,000 and 1000, 十五 and 15, vpn and VPN) is none.
"""

import re

from querylift.text.codes import codes, has_code
from querylift.text.names import has_name, likely_chinese_names, names
from querylift.text.numbers import Number, has_unit, numbers
from querylift.text.polarity import implied_negations, negations, opposites
from querylift.text.questions import changed_question
from querylift.text.reversals import swapped_roles
from querylift.text.tokens import plain
from querylift.text.vocabulary import is_light_word


def changed_fact(before: str, after: str) -> str | None:
    """Any fact that was lost, added or replaced: the test for a paraphrase, or for a hit in a semantic cache."""
    return (
        lost_fact(before, after)
        or _one_sided(after, before, "added")
        or _replaced_name(before, after)
        or changed_question(before, after)
    )


def added_fact(before: str, after: str) -> str | None:
    """A fact that `after` adds or replaces. It may leave facts out, as a broader question does."""
    return _replaced_fact(before, after) or _one_sided(after, before, "added") or _replaced_name(before, after)


def lost_fact(before: str, after: str) -> str | None:
    """A fact that `after` loses or replaces. It may add facts, as an expansion does."""
    return _replaced_fact(before, after) or _one_sided(before, after, "lost")


def missing_numbers(text: str, other: str) -> list[Number]:
    """The numbers of `text` whose value `other` lacks. The digits of a code count: iPhone15 has the 15 of iPhone 15."""
    found = numbers(text)
    if not found:
        return []
    values = {number.value for number in numbers(other)}
    values.update(digits for code in codes(other) for digits in re.findall(r"\d+(?:\.\d+)*", plain(code.text)))
    return [number for number in found if number.value not in values]


def changed_unit(before: str, after: str) -> str | None:
    """A number that kept its value, and lost or changed its unit."""
    old = [number for number in numbers(before) if number.unit]
    new = numbers(after) if old else []
    for number in old:
        same = [other for other in new if other.value == number.value and not (other.loose and not other.unit)]
        if not same or any(other.unit == number.unit for other in same):
            continue
        if all(other.unit for other in same):
            return f"changed {number.text!r} to {same[0].text!r}"
        is_year = number.unit == "year" and len(number.value) == 4
        if not (is_year or number.loose or has_unit(after, number.unit)):
            return f"lost the unit of {number.text!r}"
    return None


def _replaced_fact(before: str, after: str) -> str | None:
    lost, came = missing_numbers(before, after), missing_numbers(after, before)
    if lost and came and not any(number.loose and not number.unit for number in (lost[0], came[0])):
        return f"changed the number {lost[0].text!r} to {came[0].text!r}"
    if unit := changed_unit(before, after):
        return unit
    if swap := swapped_roles(before, after):
        return swap
    for old, new in opposites(before, after):
        return f"changed {old!r} to {new!r}"
    return None


def _replaced_name(before: str, after: str) -> str | None:
    """The dictionary's Chinese names are unreliable, so they count only when one takes the place of another."""
    for old in _names_gone(before, after):
        for new in _names_gone(after, before):
            return f"changed the name {old!r} to {new!r}"
    return None


def _names_gone(text: str, other: str) -> list[str]:
    other = plain(other)
    return [name for name in likely_chinese_names(text) if name not in other and not is_light_word(name)]


def _one_sided(text: str, other: str, verb: str) -> str | None:
    for code in codes(text):
        if not has_code(other, code.text):
            return f"{verb} the code {code.text!r}"
    for number in missing_numbers(text, other):
        if not number.loose:
            return f"{verb} the number {number.text!r}"
    for name in names(text):
        if not has_name(other, name.text):
            return f"{verb} the name {name.text!r}"
    ours = negations(text)
    if ours:
        stand_ins = max(0, len(implied_negations(other)) - len(implied_negations(text)))
        if len(ours) > len(negations(other)) + stand_ins:
            return f"{verb} the negation {ours[-1].text!r}"
    return None
