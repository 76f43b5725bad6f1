"""Where a run keeps its work until it ends, so that the model folder is only ever a whole one."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from querylift import __version__
from querylift.errors import InputError
from querylift.files.writing import check_output, json_line, write_text

FORMAT = 1
RECORD = "training.json"
_JOB = "job.json"
_CLUTTER = {".DS_Store", "Thumbs.db"}


class Workspace:
    """FOLDER.unfinished, beside the model folder. Making one checks that both may be written, and writes nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        if self.folder == Path.cwd() or os.path.ismount(self.folder):
            raise InputError(f"{folder} cannot be replaced whole. Name a folder inside it, such as {folder / 'model'}.")
        self._work = self.folder.with_name(f"{self.folder.name}.unfinished")
        self._previous = self._work / "previous"
        self.checkpoint = self._work / "checkpoint.safetensors"
        self.draft = self._work / f"draft-{os.getpid()}"
        check_output(self._work / _JOB)
        self._check_replaceable()
        if _names_in(self._work) and not (self._work / _JOB).exists():
            raise InputError(f"{self._work} is needed for the checkpoint, but holds other files. Name another folder.")

    def begin(self, job: Mapping[str, object], *, fresh: bool) -> None:
        """Refuses a checkpoint that was made for another `job`: all that shapes training, under names for messages."""
        digests = {name: hashlib.sha256(json_line(value).encode()).hexdigest() for name, value in job.items()}
        if fresh:
            self.checkpoint.unlink(missing_ok=True)
        if self.checkpoint.exists():
            started = _read_record(self._work / _JOB)
            if changed := [name for name, digest in digests.items() if started.get(name) != digest]:
                raise InputError(
                    f"{self._work} holds an unfinished run, which differs from this one in: {', '.join(changed)}. "
                    "Run it as before to finish it, add --fresh to start again, or name another folder."
                )
        write_text(self._work / _JOB, json.dumps({"format": FORMAT, **digests}))
        if self._previous.exists() and not self.folder.exists():  # A kill came between the two moves of `publish`.
            self._previous.rename(self.folder)
        shutil.rmtree(self.draft, ignore_errors=True)  # In a container, a killed run may have had this same id.
        self.draft.mkdir()

    def publish(self, facts: Mapping[str, object]) -> None:
        """Moves the draft into place, with a record of how it was made."""
        record = {"format": FORMAT, "querylift": __version__, **facts, "files": sorted(_names_in(self.draft))}
        write_text(self.draft / RECORD, json.dumps(record, ensure_ascii=False, indent=1) + "\n")
        self._check_replaceable()
        if self.folder.exists():
            shutil.rmtree(self._previous, ignore_errors=True)
            self.folder.rename(self._previous)
        self.draft.rename(self.folder)
        shutil.rmtree(self._work)

    def _check_replaceable(self) -> None:
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, and a model is a folder. Name a new folder.")
        ours = _read_record(self.folder / RECORD).get("files")
        if others := sorted(_names_in(self.folder) - ({RECORD, *ours} if isinstance(ours, list) else set())):
            raise InputError(
                f"{self.folder} holds {len(others):,} file(s) that querylift train did not write, such as "
                f"{others[0]}, so it will not be replaced. Name a new folder."
            )


def _names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} - _CLUTTER if folder.is_dir() else set()


def _read_record(path: Path) -> dict[str, Any]:
    """Nothing if the file is absent or is not ours."""
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = record["format"] > FORMAT
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    if is_newer:
        raise InputError(f"{path} was written by a newer querylift. Upgrade, or name another folder.")
    return record
