"""What an evaluation found, and the files that it can be saved as."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from querylift.errors import InputError
from querylift.evaluate.marks import MISSED, PASS
from querylift.evaluate.measures import Definition, Measure
from querylift.evaluate.outputs import Output
from querylift.evaluate.saved import FORMAT
from querylift.evaluate.summary import Result
from querylift.files.datasets import LabelledTurn
from querylift.files.sources import suffix_of
from querylift.files.writing import check_output, json_line, write_text

REPORT_FORMATS = (".html", ".htm", ".json")


@dataclass(frozen=True, kw_only=True)
class Report:
    """`pipelines` holds each one's Result by its name, and `outputs` what it made of each of `turns`.

    `goal` is the measure by which gain and degradation are counted: Hit@K, or a judge's "answered".
    """

    data: Mapping[str, Any]
    settings: Mapping[str, Any]
    goal: str
    baseline: str
    pipelines: Mapping[str, Result]
    warnings: Sequence[str]
    definitions: Mapping[str, Definition] = field(repr=False)
    turns: Sequence[LabelledTurn] = field(repr=False)
    outputs: Mapping[str, Sequence[Output]] = field(repr=False)

    @property
    def measures(self) -> Mapping[str, Measure]:
        """Those of the first pipeline."""
        return next(iter(self.pipelines.values())).measures

    @property
    def passed(self) -> bool:
        return not self.misses

    @property
    def misses(self) -> list[str]:
        """Each reason why `--check` fails. A default mark that cannot be measured is none, but the user's own is."""
        misses = []
        for pipeline, result in self.pipelines.items():
            marked = {name: one for name, one in result.measures.items() if one.mark is not None}
            for name, one in marked.items():
                label, mark = self.definitions[name].label, self.mark_of(name, one)
                if one.verdict == MISSED and one.mean is not None:
                    misses.append(f"{pipeline}: {label} is {self.definitions[name].show(one.mean)}, and must be {mark}")
                elif one.verdict != PASS and (one.unjudged or name in ("regression", *self.settings["marks"])):
                    need = one.needs or f"a judge for {one.unjudged:,} more turns"
                    misses.append(f"{pipeline}: {label} must be {mark}, but was not measured. It needs {need}")
            if len(result.failed) == len(self.turns):
                misses.append(f"{pipeline}: every query failed")
            elif marked and all(one.mean is None for one in marked.values()):
                misses.append(f"{pipeline}: none of its marks could be measured")
        return misses

    def mark_of(self, name: str, measure: Measure) -> str:
        """Such as "≥ 95%", or nothing if the measure has no mark."""
        definition = self.definitions[name]
        if measure.mark is None:
            return ""
        shown = re.sub(r"\.0+(?!\d)", "", definition.show(measure.mark))
        return f"{'≤' if definition.lower_is_better else '≥'} {shown}"

    def to_dict(self) -> dict[str, Any]:
        pipelines = {name: result.to_dict() for name, result in self.pipelines.items()}
        return {
            "format": FORMAT,
            "measures": next(iter(pipelines.values()))["measures"],
            "passed": self.passed,
            "misses": self.misses,
            "warnings": self.warnings,
            "baseline": self.baseline,
            "data": self.data,
            "settings": self.settings,
            "pipelines": pipelines,
        }

    def save(self, path: str | Path) -> None:
        """Write one self-contained page if the name ends in .html, or for .json a report that can be a baseline."""
        from querylift.evaluate.page import report_page

        check_output(path, formats=REPORT_FORMATS)
        write_text(path, json_line(self.to_dict()) + "\n" if suffix_of(path) == ".json" else report_page(self))

    def save_runs(self, folder: str | Path) -> None:
        """Write NAME.run for each search, and qrels.txt, as trec_eval reads them."""
        runs = {name: made for name, made in self.outputs.items() if any(one.hits is not None for one in made)}
        if not runs:
            raise InputError(
                "Nothing was searched, so there are no TREC runs. They need a corpus and ground_truth_ids."
            )
        for name, outputs in runs.items():
            tag = re.sub(r"[^\w+.-]", "_", name)
            # The score follows the rank: trec_eval sorts by score, and would reorder ties.
            lines = (
                f"{_word(turn.id)} Q0 {_word(id)} {rank} {len(output.hits or ()) - rank + 1} {tag}\n"
                for turn, output in zip(self.turns, outputs, strict=True)
                for rank, id in enumerate(output.hits or (), 1)
            )
            write_text(Path(folder, f"{tag}.run"), "".join(lines))
        qrels = (f"{_word(turn.id)} 0 {_word(one.id)} {one.grade}\n" for turn in self.turns for one in turn.judgements)
        write_text(Path(folder, "qrels.txt"), "".join(qrels))


def _word(id: str) -> str:
    """TREC files are split at white space."""
    return re.sub(r"\s", lambda space: quote(space[0]), id)
