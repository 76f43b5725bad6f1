"""What each tool weighs, in a fresh environment of its own."""

import json
import subprocess
import sys
import venv
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import distributions
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from methods import FOLLOW_UPS, Method
from proxy import Recorder
from samples import warm_up_turn

HERE = Path(__file__).resolve().parent
REQUIREMENTS = {
    "with_langchain": ["langchain-classic", "langchain-openai"],
    "with_llama_index": ["llama-index-core", "llama-index-llms-openai-like"],
    "with_querylift": [str(HERE.parents[1])],
}
_STARTS = 3


def footprints(names: Sequence[str], model: str, url: str, recorder: Recorder) -> Iterator[tuple[str, dict]]:
    for module, requirements in REQUIREMENTS.items():
        if not (wanted := [name for name in names if FOLLOW_UPS[name].module == module]):
            continue
        print(f"Installing {' '.join(requirements)}", file=sys.stderr)
        with TemporaryDirectory() as folder:
            installed = _install(Path(folder), requirements)
            for name in wanted:
                # The first start fills the disk cache, and records the reply if there is none.
                _, *starts = (_start(Path(folder), FOLLOW_UPS[name], model, url, recorder) for _ in range(1 + _STARTS))
                yield name, installed | {key: median(start[key] for start in starts) for key in starts[0]}


def _install(folder: Path, requirements: Sequence[str]) -> dict[str, float]:
    """What pip adds to an empty environment, compiled files included."""
    venv.create(folder, with_pip=True)
    empty = _weigh(folder)
    subprocess.run([folder / "bin/pip", "install", "-q", "--disable-pip-version-check", *requirements], check=True)
    return {name: amount - empty[name] for name, amount in _weigh(folder).items()}


def _weigh(folder: Path) -> dict[str, float]:
    site = next(folder.glob("lib/*/site-packages"))
    size = sum(file.stat().st_size for file in site.rglob("*") if file.is_file())
    return {"installed_mb": size / 1e6, "packages": len(list(distributions(path=[str(site)])))}


def _start(folder: Path, method: Method, model: str, url: str, recorder: Recorder) -> dict[str, float]:
    turn = warm_up_turn("en", follow_up=True)
    job = {"module": method.module, "options": method.options, "model": model, "url": url}
    job |= {"query": turn.query, "history": [asdict(said) for said in turn.history]}
    try:
        figures = json.loads(
            subprocess.check_output([folder / "bin/python", HERE / "first_result.py", json.dumps(job)])
        )
    finally:
        calls = recorder.take_calls()
    return figures | {"first_ms": figures["first_ms"] - sum(call.held_ms for call in calls)}
