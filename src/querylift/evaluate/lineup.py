"""Which pipelines one evaluation runs, under what names, and what each is compared with."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from querylift.errors import ConfigError
from querylift.evaluate.data import Data
from querylift.evaluate.pipelines import Pipeline, Workbench, with_strategies
from querylift.evaluate.saved import SavedReport

RAW, REFERENCE = "raw", "reference"


@dataclass(frozen=True)
class Lineup:
    """`unexpanded` names what each expansion must gain on. `controls` run only for that, and have no marks."""

    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    unexpanded: dict[str, str] = field(default_factory=dict)
    controls: set[str] = field(default_factory=set)

    def add(self, pipeline: Pipeline, name: str = "") -> str:
        """Returns its name here. Unless the user named it, the same set-up twice is run once."""
        for known, other in () if name else self.pipelines.items():
            if pipeline.settings and other.settings and _same(pipeline, other):
                return known
        wanted = name or pipeline.name
        spellings = (wanted, *(f"{wanted}-{number}" for number in range(2, len(self.pipelines) + 4)))
        name = next(one for one in spellings if one not in (*self.pipelines, RAW, REFERENCE))
        self.pipelines[name] = replace(pipeline, name=name)
        return name


def line_up(bench: Workbench, data: Data, specs: Any) -> Lineup:
    lineup = Lineup()
    if isinstance(specs, Mapping):
        named = [(str(name), spec) for name, spec in specs.items()]
    else:
        named = [("", spec) for spec in (specs if isinstance(specs, list | tuple) else [specs])]
    for name, spec in named or [("", None)]:
        lineup.add(bench.open(bench.settings if spec is None else spec), name)
    for name, pipeline in (asked := dict(lineup.pipelines)).items():
        if not pipeline.expands:
            continue
        lineup.unexpanded[name] = RAW
        # An expansion must not take the credit for what resolve did before it.
        if pipeline.settings and pipeline.searcher and data.has_history:
            lineup.unexpanded[name] = lineup.add(bench.open(with_strategies(pipeline.settings, "")))
    lineup.controls.update(lineup.pipelines.keys() - asked.keys())
    return lineup


def find_baseline(given: str | Path, pipelines: Mapping[str, Pipeline], data: Data) -> str | SavedReport:
    if isinstance(given, str) and given in (RAW, *pipelines):
        return given
    if Path(given).suffix or Path(given).exists():
        return SavedReport(given, data.turns)
    raise ConfigError(f"The baseline '{given}' must be a saved report, or one of: {', '.join([RAW, *pipelines])}.")


def _same(one: Pipeline, other: Pipeline) -> bool:
    """Whether both have the same settings. A glossary implies `terms`, so their names stand for their strategies."""
    first, second = ({**dict(each.settings or ()), "expand": None} for each in (one, other))
    return one.name == other.name and first == second
