"""The results of finished jobs, in an SQLite file: one transaction and one checksum a result."""

import os
import sqlite3
from pathlib import Path
from typing import Any

from hdsim.core import kinds
from hdsim.core.cache import JOB_STORE, cache_dir, checksum
from hdsim.core.errors import InputError
from hdsim.core.files import check_output

STORE_FORMAT = 1
_TEXT, _BYTES = b"t", b"b"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_SHORT_READ", "SQLITE_IOERR_CORRUPTFS")


class JobStore:
    """The store at `path`, or the cache's. Unless it is to `keep` results, it is empty and in memory.

    A damaged result counts as missing, and a damaged store is begun again with those that were rescued.
    """

    def __init__(self, path: str | os.PathLike[str] | None, keep: bool) -> None:
        self._path = Path(path or cache_dir("jobs") / JOB_STORE) if keep else None
        self._connection: sqlite3.Connection | None = None
        self._rescued: dict[str, str | bytes] = {}
        self._begun_again = False
        if path and keep:
            check_output(path, kinds.JOB_STORE)

    def get(self, key: str) -> str | bytes | None:
        for (value,) in self._execute("SELECT CAST(value AS BLOB) FROM results WHERE key = ?", key):
            seal, _, content = (value or b"").partition(b" ")
            if seal == _seal(key, content):
                self._rescued[key] = content[1:].decode() if content.startswith(_TEXT) else content[1:]
        return self._rescued.get(key)

    def put(self, key: str, result: str | bytes) -> None:
        self._rescued[key] = result
        content = _TEXT + result.encode() if isinstance(result, str) else _BYTES + result
        self._execute(
            "INSERT OR REPLACE INTO results VALUES (?, ?)", key, _seal(key, content) + b" " + content
        )

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _execute(self, statement: str, *values: Any) -> list[Any]:
        try:
            return (self._connection or self._connect()).execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            self.close()
            damaged = getattr(error, "sqlite_errorname", "").startswith(_DAMAGE)
            if self._begun_again or not (damaged and self._path):
                raise InputError(
                    f"cannot keep results in {self._path} ({error}); name another file"
                ) from None
        self._path.resolve().unlink(missing_ok=True)
        self._begun_again = True
        for key, result in self._rescued.items():
            self.put(key, result)
        return self._execute(statement, *values)

    def _connect(self) -> sqlite3.Connection:
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        store = self._connection = sqlite3.connect(self._path or ":memory:", timeout=60, isolation_level=None)
        store.execute("BEGIN IMMEDIATE")
        if not store.execute("SELECT 1 FROM sqlite_master").fetchone():
            store.execute("CREATE TABLE results (key TEXT PRIMARY KEY, value NOT NULL)")
            store.execute(f"PRAGMA user_version = {STORE_FORMAT}")
        (found,) = store.execute("PRAGMA user_version").fetchone()
        store.execute("COMMIT")
        if found != STORE_FORMAT:
            raise InputError(
                f"{self._path} must be a result store of format {STORE_FORMAT}, got format {found}; "
                "upgrade hdsim or name another file"
            )
        store.execute("PRAGMA synchronous = NORMAL")
        return store


def _seal(key: str, content: bytes) -> bytes:
    return checksum([key.encode(), content]).encode()
