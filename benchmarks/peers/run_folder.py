"""What a run keeps: each LLM reply with the time that it took, and each part's figures."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

FORMAT = 1


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def reply(self, request: dict) -> dict | None:
        """The recorded `response` to exactly this request, and its `ms`."""
        return _read(self._reply_file(request))

    def save_reply(self, request: dict, response: dict, ms: float) -> None:
        _write(self._reply_file(request), {"request": request, "response": response, "ms": ms})

    def results(self, part: str) -> dict | None:
        """The `setup` of a part, and its `rows` of figures by method."""
        return _read(self.path / f"{part}.json")

    def save_row(self, part: str, setup: dict, method: str, row: dict) -> None:
        """Rows of another sample, model or machine are dropped, so that no table mixes two."""
        kept = self.results(part)
        rows = kept["rows"] if kept and kept["setup"] == setup else {}
        _write(self.path / f"{part}.json", {"setup": setup, "rows": rows | {method: row}})

    def _reply_file(self, request: dict) -> Path:
        digest = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        return self.path / "replies" / f"{digest[:24]}.json"


def _read(file: Path) -> dict | None:
    if not file.exists():
        return None
    record = json.loads(file.read_text(encoding="utf-8"))
    if record["format"] > FORMAT:
        raise SystemExit(f"{file} is in format {record['format']}, and this checkout reads up to {FORMAT}. Update it.")
    return record


def _write(file: Path, record: dict) -> None:
    """A run that is killed leaves the whole file or none."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".part")
    draft.write_text(json.dumps({"format": FORMAT, **record}, ensure_ascii=False, indent=1), encoding="utf-8")
    draft.replace(file)
