"""Pass marks: the defaults, the user's own, and the verdicts."""

import math
from collections.abc import Mapping
from dataclasses import replace

from querylift.errors import ConfigError
from querylift.evaluate.measures import NOT_MEASURED, Definition, Measure
from querylift.evaluate.paired import LEAST_GAIN
from querylift.text.messages import did_you_mean

MOST_DEGRADATION = 0.03
PASS, MISSED = "pass", "missed"
_DEFAULTS = "defaults"

Given = Mapping[str, float | str | None]


class Marks:
    """The user's marks hold for every pipeline. None or "off" drops one, and "defaults" names all the default ones."""

    def __init__(self, given: Given, table: Mapping[str, Definition], goal: str, budget_ms: float | None) -> None:
        self._table, self._goal = table, goal
        self.given: dict[str, float | None] = {}
        if budget_ms is not None:
            self.given = {"P95": self._value("P95", budget_ms), "P99": None}
        names = {_key(name): name for name in (*table, _DEFAULTS)}
        for spelling, value in given.items():
            if (name := names.get(_key(spelling))) is None:
                guess = did_you_mean(spelling, names.values(), _key)
                raise ConfigError(
                    f"There is no measure called '{spelling}'.{guess} The choices are: {', '.join(table)}."
                )
            self.given[name] = self._value(name, value)

    def apply(self, measures: Mapping[str, Measure], *, expands: bool) -> dict[str, Measure]:
        marks = {"regression": 0.0, **({} if _DEFAULTS in self.given else self._defaults(expands)), **self.given}
        return {name: self._judged(name, measure, marks.get(name)) for name, measure in measures.items()}

    def _defaults(self, expands: bool) -> dict[str, float]:
        if expands:
            return {"expansion_gain": LEAST_GAIN, "degradation": MOST_DEGRADATION}
        return {
            "resolution": 0.95,
            "intent_preservation": 0.95,
            "over_rewriting": 0.0,
            f"Δ{self._goal}_dependent": 0.2,
            "degradation": MOST_DEGRADATION,
            "P95": 100.0,
            "P99": 150.0,
            "bypass": 0.98,
            "format_failure": 0.0,
        }

    def _judged(self, name: str, measure: Measure, mark: float | None) -> Measure:
        if mark is None:
            return measure
        if measure.mean is None:
            return replace(measure, mark=mark, verdict=NOT_MEASURED)
        definition = self._table[name]

        def meets(value: float) -> bool:
            return round(mark - value if definition.lower_is_better else value - mark, 9) >= 0

        # Turns that a judge could not read must not be what lets a measure pass: count them at their worst.
        worst = 1 if definition.lower_is_better else -1 if definition.unit == "points" else 0
        at_worst = (measure.mean * measure.n + worst * measure.unjudged) / (measure.n + measure.unjudged)
        verdict = MISSED if not meets(measure.mean) else PASS if meets(at_worst) else NOT_MEASURED
        return replace(measure, mark=mark, verdict=verdict)

    def _value(self, name: str, given: float | str | None) -> float | None:
        text = str(given).strip().lower().removesuffix("ms")
        if text in ("none", "off"):
            return None
        if name == _DEFAULTS:
            raise ConfigError("The default marks can only be turned off, as in defaults=off.")
        try:
            value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ConfigError(f"The mark for {name} must be a number or 'off', not {given!r}.")
        if self._table[name].unit in ("share", "points", "score") and abs(value) > 1:
            raise ConfigError(f"The mark for {name} runs from 0 to 1. Write {value / 100:g} or {value:g}%.")
        return value


def _key(name: str) -> str:
    """Case and punctuation do not count, and nobody has to type Δ."""
    return "".join(filter(str.isalnum, name.replace("Δ", "delta").lower())).removesuffix("s")
