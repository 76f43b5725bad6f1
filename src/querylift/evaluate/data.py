"""The turns to measure on, and what their labels say."""

import hashlib
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from querylift import handbook
from querylift.errors import InputError
from querylift.evaluate.conversations import halves
from querylift.files.datasets import LabelledTurn, read_beir, read_log_turns, read_turns, turns_from
from querylift.files.logs import DECISION_LOG_FORMAT
from querylift.files.records import check_format
from querylift.files.sources import display_name

HANDBOOK = "handbook"

Source = str | Path | Iterable[Mapping[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Data:
    """Turns, with the corpus that came with them. `selection` holds the options that picked them."""

    name: str
    turns: tuple[LabelledTurn, ...]
    corpus: Path | None
    selection: Mapping[str, Any]

    @property
    def has_history(self) -> bool:
        return any(turn.history for turn in self.turns)

    @property
    def has_judgements(self) -> bool:
        return any(turn.judgements for turn in self.turns)

    def describe(self) -> dict[str, Any]:
        """For a report. The digest covers the turns and their labels, whatever format they came in."""
        digest = hashlib.sha256()
        for turn in self.turns:
            labels = turn.rewrite, turn.must_contain, turn.must_not_contain, [(j.id, j.grade) for j in turn.judgements]
            digest.update(ascii((turn.id, turn.query, [said.content for said in turn.history], labels)).encode())
        return {"name": self.name, "turns": len(self.turns), "digest": digest.hexdigest()[:16], **self.selection}


def read_data(
    source: Source, *, split: str | None = None, sample: int | None = None, seed: int = 0, held_out: bool = False
) -> Data:
    """Read a table of turns, a log, a BEIR folder, "handbook" for the bundled set, or a list of rows.

    `split` names a BEIR folder's qrels. `sample` keeps that many turns, and `held_out` then keeps the half on which
    `tune` reports. Both follow `seed`.
    """
    if sample is not None and sample < 1:
        raise InputError(f"A sample needs at least 1 turn, not {sample}.")
    name, turns, corpus = _read(source, split)
    if not turns:
        raise InputError(f"{name} has no rows. Give it a query column with at least one query.")
    for turn in turns:
        check_log_format(turn)
    if sample and sample < len(turns):
        turns = tuple(turns[at] for at in sorted(random.Random(seed).sample(range(len(turns)), sample)))
    if held_out:
        turns = halves(turns, seed)[1]
    selection = {"split": split, "sample": sample, "seed": seed, "held_out": held_out}
    return Data(name=name, turns=turns, corpus=corpus, selection=selection)


def check_log_format(turn: LabelledTurn) -> None:
    """Refuse a row of the service's decision log that a newer querylift wrote."""
    version = turn.extra.get("format")
    if "status" in turn.extra and isinstance(version, int):
        check_format(f"{turn.where}: the log", version, DECISION_LOG_FORMAT)


def is_handbook(source: object) -> bool:
    """The bundled set's name means that set, unless the user has a file or a BEIR folder of that name."""
    if str(source) != HANDBOOK:
        return False
    return not (Path(HANDBOOK).is_file() or Path(HANDBOOK, "qrels").is_dir())


def _read(source: Source, split: str | None) -> tuple[str, tuple[LabelledTurn, ...], Path | None]:
    if not isinstance(source, str | Path):
        return "the rows", tuple(turns_from(source, "the rows")), None
    if is_handbook(source):
        return HANDBOOK, tuple(read_turns(handbook.TURNS)), handbook.PASSAGES
    if Path(source).expanduser().is_dir():
        beir = read_beir(source, split=split)
        return display_name(source), beir.turns, beir.corpus
    if split:
        raise InputError(f"A split names the qrels of a BEIR folder, and {display_name(source)} is not a folder.")
    return display_name(source), tuple(read_log_turns(source)), None
