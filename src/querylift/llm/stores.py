"""Where cached replies are kept: the Store protocol, memory, and a SQLite file."""

import logging
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

from querylift.errors import ConfigError
from querylift.paths import cache_dir
from querylift.waiting import call

log = logging.getLogger("querylift")

_FORMAT = 1
_BUSY_S = 0.1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires REAL NOT NULL);
CREATE INDEX IF NOT EXISTS by_expiry ON replies (expires);
PRAGMA user_version = {_FORMAT};
"""


class Store(Protocol):
    """Strings by key, until they expire. A store that is down misses and forgets: it never raises or hangs."""

    async def get(self, key: str) -> tuple[str, float] | None:
        """The value, and the seconds that it has left."""

    async def put(self, key: str, value: str, ttl_s: float) -> None: ...


class MemoryStore:
    """The `max_entries` most recently used replies of this process."""

    def __init__(self, *, max_entries: int = 10_000) -> None:
        if max_entries < 1:
            raise ConfigError(f"The memory cache must hold at least 1 entry, not {max_entries}.")
        self._max_entries = max_entries
        self._entries: OrderedDict[str, tuple[str, float]] = OrderedDict()
        self._lock = threading.Lock()

    async def get(self, key: str) -> tuple[str, float] | None:
        with self._lock:
            value, expires = self._entries.pop(key, ("", 0.0))
            if (seconds_left := expires - time.time()) <= 0:
                return None
            self._entries[key] = value, expires
            return value, seconds_left

    async def put(self, key: str, value: str, ttl_s: float) -> None:
        with self._lock:
            self._entries[key] = value, time.time() + ttl_s
            self._entries.move_to_end(key)
            if len(self._entries) > self._max_entries:
                self._entries.popitem(last=False)


class DiskStore:
    """A SQLite file that processes share. Past `max_mb`, the replies that are nearest to expiry go first."""

    def __init__(self, path: str | Path | None = None, *, max_mb: float = 100) -> None:
        if not max_mb > 0:
            raise ConfigError(f"The disk cache's size limit must be more than 0 MB, not {max_mb}.")
        self.path = Path(path).expanduser() if path else cache_dir() / "llm-replies.sqlite"
        self._max_bytes = max_mb * 2**20
        self._lock = threading.Lock()
        self._warned = False
        version = self._use(lambda database: database.execute("PRAGMA user_version").fetchone()[0], busy_s=5)
        if version is not None and version > _FORMAT:
            raise ConfigError(
                f"The cache {self.path} was written by a newer querylift. Upgrade querylift, or delete the file."
            )

    async def get(self, key: str) -> tuple[str, float] | None:
        def read(database: sqlite3.Connection) -> Any:
            query = "SELECT value, expires - :now FROM replies WHERE key = :key AND expires > :now"
            return database.execute(query, {"key": key, "now": time.time()}).fetchone()

        row = await call(self._use, read)
        return (row[0], row[1]) if row else None

    async def put(self, key: str, value: str, ttl_s: float) -> None:
        def write(database: sqlite3.Connection) -> None:
            database.execute("DELETE FROM replies WHERE expires <= ?", (time.time(),))
            database.execute("REPLACE INTO replies VALUES (?, ?, ?)", (key, value, time.time() + ttl_s))
            oldest = "DELETE FROM replies WHERE key IN (SELECT key FROM replies ORDER BY expires LIMIT 8)"
            while _bytes_used(database) > self._max_bytes and database.execute(oldest).rowcount:
                pass

        await call(self._use, write)

    def _use(self, action: Callable[[sqlite3.Connection], Any], busy_s: float = _BUSY_S) -> Any:
        # A connection for each use is cheap beside an LLM call, and survives a fork or the folder's deletion.
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, closing(sqlite3.connect(self.path, timeout=busy_s)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                if database.execute("PRAGMA user_version").fetchone()[0] == 0:
                    database.executescript(_SCHEMA)
                return action(database)
        except (sqlite3.Error, OSError) as error:
            if not self._warned and "locked" not in str(error):
                self._warned = True
                log.warning("The LLM cache %s cannot be used (%s), so calls go on without it.", self.path, error)
            return None


def _bytes_used(database: sqlite3.Connection) -> int:
    query = "SELECT (page_count - freelist_count) * page_size"
    return int(
        database.execute(f"{query} FROM pragma_page_count, pragma_freelist_count, pragma_page_size").fetchone()[0]
    )
