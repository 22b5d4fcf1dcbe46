"""A teacher's labels, kept on disk so that an interrupted or repeated run resumes."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from chaintag.document import Document, Entity
from chaintag.errors import warn
from chaintag.features.dense.spacing import has_unspaced_script
from chaintag.util.files import cache_folder

_WAIT_SECONDS = 60  # for another run that is writing the same teacher's labels


class LabelCache:
    """The offsets and types that one teacher has given, by a digest of each passage.

    It holds no text. Where the disk fails, it warns once, and the run goes on without it.
    """

    def __init__(self, teacher_key: str | None) -> None:
        self._store: sqlite3.Connection | None = None
        self._lock, self._is_writable = threading.Lock(), True
        if teacher_key is not None:
            name = hashlib.sha256(teacher_key.encode(errors="surrogatepass")).hexdigest()[:32]
            self._path = cache_folder() / "taught" / f"{name}.sqlite"
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._store = _connect(str(self._path))
            except (OSError, sqlite3.Error) as error:
                self._give_up(error)

    def labels(self, digest: bytes) -> list[Entity] | None:
        """Return a passage's entities, or None if they are not here."""
        rows = self._read("SELECT spans FROM labels WHERE document = ?", digest)
        return [Entity(*span) for span in json.loads(rows[0][0])] if rows else None

    def has_failed(self, digest: bytes) -> bool:
        """Return whether a passage has ever been left unlabelled."""
        return bool(self._read("SELECT 1 FROM failures WHERE document = ?", digest))

    def add(self, labels: Mapping[bytes, list[Entity]]) -> None:
        """Keep the entities of some passages."""
        rows = (
            (digest, json.dumps([(int(e.start), int(e.end), e.label) for e in entities]))
            for digest, entities in labels.items()
        )
        self._write("INSERT OR REPLACE INTO labels VALUES (?, ?)", rows)

    def add_failures(self, digests: Iterable[bytes]) -> None:
        """Note that some passages were left unlabelled."""
        self._write("INSERT OR IGNORE INTO failures VALUES (?)", zip(digests))

    def close(self) -> None:
        with self._lock:
            if self._store:
                self._store.close()
            self._store = None

    def _read(self, query: str, digest: bytes) -> list[Any]:
        with self._lock:
            try:
                return self._store.execute(query, [digest]).fetchall() if self._store else []
            except sqlite3.Error as error:
                self._give_up(error)
                return []

    def _write(self, statement: str, rows: Iterable[Any]) -> None:
        with self._lock:
            try:
                if self._store and self._is_writable:
                    with self._store:
                        self._store.executemany(statement, rows)
            except sqlite3.Error as error:
                self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        if self._is_writable:
            is_full = "full" in str(error) or "I/O" in str(error) or "space" in str(error)
            remedy = "Free some space" if is_full else "Delete it"
            warn(
                f"{self._path}: the teacher's labels cannot be kept here ({error}), so another "
                f"run will ask for them again. {remedy}, or set CHAINTAG_CACHE_DIR"
            )
        self._is_writable = False


def _connect(path: str) -> sqlite3.Connection:
    store = sqlite3.connect(path, _WAIT_SECONDS, check_same_thread=False)
    store.execute("CREATE TABLE IF NOT EXISTS labels (document BLOB PRIMARY KEY, spans TEXT)")
    store.execute("CREATE TABLE IF NOT EXISTS failures (document BLOB PRIMARY KEY)")
    if store.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError("the file is malformed")
    return store


def digest_of(document: Document, *, with_tokens: bool) -> bytes:
    """Return a digest of all that a teacher can see of a document."""
    tokens = document.tokens if with_tokens else None
    given = tokens and [tokens.words, tokens.sentence_offsets, sorted(tokens.columns.items())]
    # Older caches have labels that a transformer gave to such text with spaces put in.
    seen = [document.text, given, *["as written"] * has_unspaced_script(document.text)]
    return hashlib.sha256(json.dumps(seen, default=list).encode()).digest()[:16]
