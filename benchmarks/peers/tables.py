"""Each part's table, and the figures in it on which querylift loses."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from methods import EXPANSION, FOLLOW_UPS, Method


@dataclass(frozen=True)
class Column:
    """A cost is best when low, and is held only against the peers: any tool costs more than joining two strings."""

    label: str
    form: str
    kind: Literal["gain", "harm", "cost", "note"]

    def show(self, value: float | None) -> str:
        return "" if value is None else self.form.format(value * 100 if self.form == _POINTS else value)


_SHARE, _POINTS, _WHOLE = "{:.1%}", "{:+.1f}", "{:,.0f}"
COLUMNS = {
    "resolution": Column("Resolution", _SHARE, "gain"),
    "resolution_en": Column("Resolution, English", _SHARE, "gain"),
    "resolution_zh": Column("Resolution, Chinese", _SHARE, "gain"),
    "bypass": Column("Bypass", _SHARE, "gain"),
    "over_rewriting": Column("Over-rewriting", _SHARE, "harm"),
    "nDCG@10": Column("nDCG@10", "{:.3f}", "gain"),
    "gain": Column("ΔHit@5", _POINTS, "gain"),
    "gain_alone": Column("ΔHit@5, text alone", _POINTS, "gain"),
    "degradation": Column("Degradation", _SHARE, "harm"),
    "recall_of_all": Column("Recall of all returned", _SHARE, "gain"),
    "passages": Column("Passages returned", _WHOLE, "note"),
    "P50": Column("P50 ms", _WHOLE, "cost"),
    "P95": Column("P95 ms", _WHOLE, "cost"),
    "own_P50": Column("P50 ms outside the LLM", "{:,.1f}", "cost"),
    "own_P95": Column("P95 ms outside the LLM", "{:,.1f}", "cost"),
    "calls": Column("LLM calls", _WHOLE, "cost"),
    "cut_off": Column("Cut off", _WHOLE, "note"),
    "import_ms": Column("Import ms", _WHOLE, "cost"),
    "first_ms": Column("First result ms", _WHOLE, "cost"),
    "memory_mb": Column("Peak memory MB", _WHOLE, "cost"),
    "installed_mb": Column("Installed MB", _WHOLE, "cost"),
    "packages": Column("Packages", _WHOLE, "cost"),
}


@dataclass(frozen=True)
class Table:
    name: str
    lineup: Mapping[str, Method]
    columns: tuple[str, ...]

    def markdown(self, rows: dict[str, dict]) -> str:
        lines = (
            [method.label, *(COLUMNS[key].show(rows[name].get(key)) for key in self.columns)]
            for name, method in self.lineup.items()
            if name in rows
        )
        return markdown_table(["Method", *(COLUMNS[key].label for key in self.columns)], lines, align="---:")

    def figures(self, rows: dict[str, dict], key: str, *sides: str) -> dict[str, float]:
        """By label, for the methods of these sides that have the figure."""
        methods = ((method, rows.get(name, {}).get(key)) for name, method in self.lineup.items())
        return {method.label: value for method, value in methods if method.side in sides and value is not None}

    def losses(self, rows: dict[str, dict]) -> Iterator[list[str]]:
        """For each figure on which the best rival beats a row of ours: where, the rival, and those rows."""
        for key in self.columns:
            column = COLUMNS[key]
            rivals = self.figures(rows, key, "peer", *(() if column.kind == "cost" else ("baseline",)))
            if column.kind == "note" or not rivals:
                continue
            sign = 1 if column.kind == "gain" else -1
            best = max(rivals, key=lambda label: sign * rivals[label])
            ours = self.figures(rows, key, "ours").items()
            if behind := [
                f"{label}: {column.show(value)}" for label, value in ours if sign * value < sign * rivals[best]
            ]:
                yield [self.name, column.label, f"{best}: {column.show(rivals[best])}", "; ".join(behind)]


_TEXT, _COSTS = ("bypass", "over_rewriting"), ("P50", "P95", "calls", "cut_off")
_RECALL = ("recall_of_all", "passages")
TABLES = {
    "cases": Table("CASES", FOLLOW_UPS, ("resolution", "resolution_en", "resolution_zh", *_TEXT, *_COSTS)),
    "mtrag": Table("MTRAG", FOLLOW_UPS, ("resolution", *_TEXT, "gain", "gain_alone", "degradation", *_COSTS)),
    "scifact": Table(
        "SciFact", EXPANSION, ("nDCG@10", "gain", "degradation", *_RECALL, "own_P50", "own_P95", "calls", "cut_off")
    ),
    "footprint": Table("Footprint", FOLLOW_UPS, ("import_ms", "first_ms", "memory_mb", "installed_mb", "packages")),
}


def markdown_table(headers: list[str], rows: Iterable[list[str]], align: str = "---") -> str:
    lines = [headers, ["---", *[align] * (len(headers) - 1)], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
