"""What tune found, and the config file that says so."""

import shlex
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from querylift.config import Settings, write_config
from querylift.evaluate.paired import Comparison
from querylift.evaluate.report import Report
from querylift.evaluate.tables import Cell, Table
from querylift.evaluate.tuning.trials import Trial

HEADING = "Written by querylift tune."
_FIGURES = ("degradation", "nDCG@10", "resolution", "bypass", "P95")
_SHOWN_TRIALS = 8


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The recommended `settings`, and their `report` on the held-out turns. `verdict` gives the reasons in words.

    `gain` is the best trial's over the plain pipeline, held out. `trials` and `helps` are from the other turns.
    """

    settings: Settings
    label: str
    verdict: Sequence[str]
    gain: Comparison | None
    report: Report = field(repr=False)
    goal: str
    budget_ms: float
    chosen_on: int
    trials: Sequence[Trial] = field(repr=False)
    helps: Mapping[str, Mapping[str, float | None]]
    warnings: Sequence[str]

    def save(self, path: str | Path) -> None:
        """Write the settings as a querylift.toml, below the figures and the table of what helps."""
        lines = [HEADING, "", *textwrap.wrap(" ".join(self.verdict), 110)]
        for table in (self.figures_table(), *self.helps_table()):
            rows = [table.headers, *([cell.text for cell in row] for row in table.rows)]
            lines += [
                "",
                table.title,
                *(f"  {row[0]:<18}" + "".join(f"{cell:>11}" for cell in row[1:]) for row in rows),
            ]
        lines += ["", "To get the held-out figures again:", f"  {self.command(path)}", " "]
        write_config(self.settings, path, comment="\n".join(lines))

    def command(self, path: str | Path) -> str:
        data = self.report.data
        options = {"--split": data["split"], "--sample": data["sample"], "--seed": data["seed"]}
        options |= {"-k": self.report.settings["k"], "--budget-ms": f"{self.budget_ms:g}"}
        given = (str(word) for option in options.items() if option[1] is not None for word in option)
        return shlex.join(["querylift", "eval", data["name"], "-c", str(path), "--held-out", *given])

    def to_dict(self) -> dict[str, Any]:
        """The held-out report, with what only tune knows under "tuning"."""
        listed = ("label", "score", "degradation", "p95_ms", "problem")
        tuning = {name: getattr(self, name) for name in ("label", "verdict", "goal", "budget_ms", "chosen_on", "helps")}
        tuning["gain"] = self.gain and asdict(self.gain)
        tuning["trials"] = [{name: getattr(trial, name) for name in listed} for trial in self.trials]
        return self.report.to_dict() | {"warnings": self.warnings, "tuning": tuning}

    def figures_table(self) -> Table:
        rows = []
        for name in (self.report.goal, *_FIGURES):
            measure, definition = self.report.measures[name], self.report.definitions[name]
            if measure.mean is not None:
                raw = "" if measure.raw is None else definition.show(measure.raw)
                rows.append([Cell(definition.label), Cell(definition.show(measure.mean)), Cell(raw, "quiet")])
        return Table(f"On the {len(self.report.turns):,} held-out turns", ["", "config", "raw"], rows)

    def helps_table(self) -> list[Table]:
        rows = [[Cell(name), *map(_points, gains.values())] for name, gains in self.helps.items()]
        title = f"What helps which type of query: points of {self.goal}, on the {self.chosen_on:,} turns for choosing"
        return [Table(title, ["", *next(iter(self.helps.values()))], rows)] if rows else []

    def trials_table(self) -> Table:
        """The plain pipeline, and the best of the others."""
        plain, *others = self.trials
        best = sorted(others, key=lambda trial: -(trial.score or 0))[:_SHOWN_TRIALS]
        rows = [
            [
                Cell(trial.label + " (plain)" * (trial is plain)),
                *(Cell("–" if share is None else f"{share:.1%}") for share in (trial.score, trial.degradation)),
                Cell(f"{trial.p95_ms:,.1f} ms"),
                Cell(trial.problem, "bad"),
            ]
            for trial in (plain, *best)
        ]
        title = f"The best of {len(self.trials):,} trials, on {self.chosen_on:,} turns"
        return Table(title, ["", self.goal, "degradation", "P95", ""], rows)


def _points(gain: float | None) -> Cell:
    if not gain:
        return Cell("–" if gain is None else "0.0", "quiet")
    return Cell(f"{gain * 100:+.1f}", "good" if gain > 0 else "bad")
