"""Keeps each output as it is made, with its time and cost, so that a long run can stop and go on."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import querylift
from querylift.config import Settings
from querylift.config.settings import plain
from querylift.evaluate.outputs import Output
from querylift.expand.strategies import reads_store
from querylift.files.datasets import LabelledTurn
from querylift.paths import cache_dir

_FORMAT = 1  # Part of the file's name, so that no release reads another format's.
_REWRITING_CODE = [Path(querylift.__file__).with_name(name) for name in ("text", "llm", "files", "resolve", "expand")]
_log = logging.getLogger("querylift")


class Journal:
    """One pipeline's outputs. Any change to its `signature`, or to a file that this names, starts another journal.

    A turn that failed or fell back is not kept, so the next run tries it again.
    """

    def __init__(self, signature: object, *, fresh: bool = False) -> None:
        stamps = [_stamps(path) for path in (*_REWRITING_CODE, *_paths(signature))]
        self._file = cache_dir() / "eval" / f"{_digest([_FORMAT, signature, stamps])}.jsonl"
        self._writable = True
        if fresh:
            self.discard()
        self._kept = dict(self._read())

    def get(self, turn: LabelledTurn) -> Output | None:
        return self._kept.get(_key(turn))

    def put(self, turn: LabelledTurn, output: Output) -> None:
        if output.error or output.fallbacks() or not self._writable:
            return
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._file.open("a", encoding="ascii") as stream:
                # The break comes first, to end a line that a killed run left unfinished.
                stream.write("\n" + json.dumps({"key": _key(turn), **asdict(output)}))
        except OSError as error:
            self._writable = False
            _log.warning("The cache %s cannot be written (%s), so this run cannot be resumed.", self._file, error)

    def discard(self) -> None:
        if self._file.is_file():
            self._file.unlink(missing_ok=True)

    def _read(self) -> Iterator[tuple[str, Output]]:
        for line in self._file.read_bytes().splitlines() if self._file.is_file() else ():
            try:
                record = json.loads(line)
                yield record["key"], Output.from_record(record)
            except (ValueError, LookupError, TypeError):
                continue


def signature_of(settings: Settings, llm: object) -> dict[str, Any] | None:
    """All that shapes a Rewriter's outputs, or None if that includes a Python object, whose changes nobody can see."""
    ignored = {"cache", "prices", "fusion", "depth", "reranker"}
    if not reads_store(settings.expand):
        ignored.add("retriever")
    objects: list[object] = []
    signature: dict[str, Any] = plain({name: value for name, value in settings if name not in ignored}, objects.append)
    # The model's address may come from the environment, where the settings do not show it.
    return None if objects else signature | {"address": getattr(getattr(llm, "llm", llm), "identity", None)}


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _paths(item)
    elif isinstance(value, str) and 0 < len(value.encode(errors="replace")) < 250:
        file = value.rpartition(":")[0] if ".py:" in value else value
        if (path := Path(file).expanduser() if file.startswith("~/") else Path(file)).exists():
            yield path


def _stamps(path: Path) -> list[tuple[str, int, int]]:
    files = [file for file in sorted(path.rglob("*")) or [path] if file.is_file() and file.suffix != ".pyc"]
    return [(str(file.absolute()), (stat := file.stat()).st_size, stat.st_mtime_ns) for file in files]


def _key(turn: LabelledTurn) -> str:
    return _digest([turn.id, turn.query, [(said.role, said.content) for said in turn.history]])


def _digest(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
