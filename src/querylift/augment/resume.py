"""Keeps an unfinished run's LLM replies, so that running it again pays only for the rest."""

import hashlib
import shutil

from querylift.llm.cache import CachedLLM, DiskStore
from querylift.paths import cache_dir
from querylift.types import LLM

_KEPT_SECONDS = 30 * 24 * 3600
_MOST_MB = 2000


class SavedReplies:
    """The replies of the run that `job` names. Everything else in a run is cheap, and comes out the same again."""

    def __init__(self, job: str) -> None:
        self._folder = cache_dir() / "unfinished" / hashlib.sha256(job.encode(errors="replace")).hexdigest()[:16]

    def around(self, llm: LLM) -> LLM:
        store = DiskStore(self._folder / "replies.sqlite", max_mb=_MOST_MB)
        return CachedLLM(llm, stores=[store], ttl_s=_KEPT_SECONDS)

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
