"""Work that is slow or costs money, kept on disk so that an interrupted or repeated run resumes."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterable
from typing import Any

from chaintag.errors import warn
from chaintag.util.files import cache_folder

_WAIT_SECONDS = 60  # for another run that is writing to the same file


class DiskCache:
    """What one teacher or encoder has made of each document, by the document's digest.

    `table` names the values. `key` is equal only for makers that answer alike, and with None
    nothing is kept. Where the disk fails, it warns once, and the run goes on without it.
    """

    def __init__(self, folder: str, table: str, key: str | None) -> None:
        self.folder, self._table = cache_folder() / folder, table
        self._store: sqlite3.Connection | None = None
        self._lock, self._is_writable = threading.Lock(), True
        if key is not None:
            name = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:32]
            self._path = self.folder / f"{name}.sqlite"
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._store = sqlite3.connect(self._path, _WAIT_SECONDS, check_same_thread=False)
                self._store.execute(
                    f"CREATE TABLE IF NOT EXISTS {table} (document BLOB PRIMARY KEY, value)"
                )
            except (OSError, sqlite3.Error) as error:
                self._give_up(error)

    def get(self, digest: bytes) -> Any:
        """Return a document's value, or None if it is not here."""
        query = f"SELECT * FROM {self._table} WHERE document = ?"
        with self._lock:
            try:
                rows = self._store.execute(query, [digest]).fetchall() if self._store else []
            except sqlite3.Error as error:
                self._give_up(error)
                return None
        return rows[0][1] if rows else None

    def put(self, values: Iterable[tuple[bytes, str | bytes]]) -> None:
        """Keep some values, each under its digest."""
        statement = f"INSERT OR REPLACE INTO {self._table} VALUES (?, ?)"
        with self._lock:
            try:
                if self._store and self._is_writable:
                    with self._store:
                        self._store.executemany(statement, values)
            except (OverflowError, sqlite3.Error) as error:
                self._give_up(error)

    def close(self) -> None:
        """Close the file. A value that comes later is dropped."""
        with self._lock:
            if self._store:
                self._store.close()
            self._store = None

    def _give_up(self, error: Exception) -> None:
        if self._is_writable:
            is_full = "full" in str(error) or "I/O" in str(error) or "space" in str(error)
            remedy = "Free some space" if is_full else "Delete it"
            warn(
                f"{self._path}: the {self._table} cannot be kept here ({error}), so another "
                f"run will ask for them again. {remedy}, or set CHAINTAG_CACHE_DIR"
            )
        self._is_writable = False
