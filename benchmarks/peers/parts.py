"""The four parts of a run. Each saves a method's row as soon as it has it."""

import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

from footprint import footprints
from methods import EXPANSION, FOLLOW_UPS, open_expander, open_rewriter
from proxy import Recorder, serving
from run_folder import RunFolder
from scoring import Scoring
from timing import run_method

from querylift.evaluate.data import Data

REWRITE_TOKENS, EXPANSION_TOKENS = 64, 128
_PACKAGES = {
    "with_langchain": "langchain-classic",
    "with_llama_index": "llama-index-core",
    "with_querylift": "querylift",
}


@dataclass(frozen=True, kw_only=True)
class Parts:
    folder: RunFolder
    model: str
    server_url: str
    methods: Sequence[str]

    def follow_ups(self, part: str, data: Data) -> None:
        scoring, recorder = Scoring(data), Recorder(self.server_url, self.folder, REWRITE_TOKENS)
        setup = self._setup(digest=data.describe()["digest"], **scoring.counts())
        with serving(recorder) as url:
            for name in self._among(FOLLOW_UPS):
                timed = run_method(f"{part}, {name}", open_rewriter(name, self.model, url), data, recorder)
                self._save(part, setup, name, FOLLOW_UPS, scoring.follow_ups(timed))

    def expansion(self, part: str, data: Data) -> None:
        scoring, recorder = Scoring(data), Recorder(self.server_url, self.folder, EXPANSION_TOKENS)
        setup = self._setup(digest=data.describe()["digest"], turns=len(data.turns))
        with serving(recorder) as url:
            for name in self._among(EXPANSION):
                work = open_expander(name, self.model, url, scoring.searcher.retriever)
                timed = run_method(f"{part}, {name}", work, data, recorder)
                self._save(part, setup, name, EXPANSION, scoring.expansion(timed))

    def footprint(self, part: str) -> None:
        recorder = Recorder(self.server_url, self.folder, REWRITE_TOKENS)
        with serving(recorder) as url:
            for name, row in footprints(self._among(FOLLOW_UPS), self.model, url, recorder):
                self.folder.save_row(part, self._setup(), name, row)

    def _among(self, lineup: dict) -> list[str]:
        return [name for name in lineup if name in self.methods]

    def _setup(self, **data: object) -> dict:
        machine = f"{os.cpu_count()} {platform.machine()} cores with Python {platform.python_version()}"
        return {"model": self.model, "machine": machine, **data}

    def _save(self, part: str, setup: dict, name: str, lineup: dict, row: dict) -> None:
        if package := _PACKAGES.get(lineup[name].module):
            row |= {"version": f"{package} {version(package)}"}
        self.folder.save_row(part, setup, name, row)
