"""The opt-in record of what was decided for each turn: the only place where the service keeps users' text."""

import asyncio
import json
import logging
import os
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path

from querylift.errors import ConfigError
from querylift.files.logs import DECISION_LOG_FORMAT
from querylift.files.writing import json_line
from querylift.server.metrics import Metrics
from querylift.types import Rewrite, Turn
from querylift.waiting import call

FORMAT = DECISION_LOG_FORMAT
_FIELDS = ("text", "status", "ms", "variants", "trace")
_PATIENCE_S = 0.05
log = logging.getLogger("querylift")


class DecisionLog:
    """JSON Lines that any number of workers append to. The file may be renamed or removed at any time."""

    def __init__(self, path: Path, metrics: Metrics) -> None:
        self._path, self._metrics, self._failing = path, metrics, False
        try:
            _check_existing(path)
            self._open().close()
        except OSError as error:
            raise ConfigError(f"The decision log {path} cannot be written: {error.strerror}.") from None

    async def add(self, rewrite: Rewrite, history: Sequence[Turn], *, shadow: bool) -> None:
        """A slow disk holds a request up only for a moment, and a failing one not at all."""
        row = {
            "format": FORMAT,
            "id": uuid.uuid4().hex,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "query": rewrite.query,
            "history": history,
            **{name: getattr(rewrite, name) for name in _FIELDS},
            **({"shadow": True} if shadow else {}),
        }
        await asyncio.wait([asyncio.create_task(call(self._append, row))], timeout=_PATIENCE_S)

    def _append(self, row: object) -> None:
        line = f"{json_line(row)}\n".encode(errors="replace")
        try:
            with self._open() as file:
                # One unbuffered write in append mode is never mixed with another worker's.
                if file.write(line) != len(line):
                    raise OSError(0, "a row was cut short")
        except OSError as error:
            self._metrics.log_errors.inc()
            if not self._failing:
                log.warning("Decisions are being lost: %s cannot be written (%s).", self._path, error.strerror)
            self._failing = True
        else:
            self._failing = False

    def _open(self) -> FileIO:
        return FileIO(self._path, "a", opener=lambda path, flags: os.open(path, flags, 0o600))


def _check_existing(path: Path) -> None:
    if not path.is_file():
        return
    with path.open("rb") as file:
        first = file.readline()
    try:
        newer = bool(first) and json.loads(first)["format"] > FORMAT
    except (ValueError, LookupError, TypeError):
        raise ConfigError(f"{path} is not a decision log, and rows would be added to it. Name another file.") from None
    if newer:
        raise ConfigError(f"{path} was written by a newer querylift. Upgrade, or name another file.")
