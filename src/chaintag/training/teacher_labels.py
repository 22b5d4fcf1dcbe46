"""A teacher's labels, kept on disk so that an interrupted or repeated run resumes."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing

from chaintag.document import Document, Entity
from chaintag.errors import warn
from chaintag.features.dense.encoder import CHUNK_TOKENS
from chaintag.files import cache_folder
from chaintag.progress import TokenProgress, in_chunks
from chaintag.training.teachers import Teacher

_WAIT_SECONDS = 60  # for another run that is writing the same teacher's labels


def labels_from(
    teacher: Teacher, documents: Sequence[Document], sizes: Sequence[int]
) -> Iterator[list[Entity]]:
    """Each document's entities. `sizes` counts their tokens. A repeated text is labelled once."""
    keys, log = list(map(_digest, documents)), logging.getLogger("chaintag")
    with closing(_open_store(teacher.key)) as store:
        kept = {key for (key,) in store.execute("SELECT document FROM labels")}
        new = {key: number for number, key in enumerate(keys) if key not in kept}
        total, left = sum(sizes), sum(sizes[number] for number in new.values())
        resumed = f", of which {total - left:,} are done already" * (left < total)
        log.info(f"The teacher labels {total:,} tokens{resumed}")
        progress = TokenProgress("Labelled", total, total - left)
        for chunk in in_chunks(new.values(), sizes.__getitem__, CHUNK_TOKENS):
            found = teacher.label([documents[number] for number in chunk])
            rows = [
                (keys[number], json.dumps([(int(e.start), int(e.end), e.label) for e in entities]))
                for number, entities in zip(chunk, found, strict=True)
            ]
            with store:
                store.executemany("INSERT OR REPLACE INTO labels VALUES (?, ?)", rows)
            progress.advance(sum(sizes[number] for number in chunk))
        for key in keys:
            [(spans,)] = store.execute("SELECT spans FROM labels WHERE document = ?", [key])
            yield [Entity(*span) for span in json.loads(spans)]


def _open_store(teacher_key: str | None) -> sqlite3.Connection:
    """The teacher's own file; or, where there can be none, a store in memory."""
    if teacher_key is not None:
        name = hashlib.sha256(teacher_key.encode()).hexdigest()[:32]
        path = cache_folder() / "taught" / f"{name}.sqlite"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            return _connect(str(path))
        except (OSError, sqlite3.Error) as error:
            warn(
                f"{path}: the teacher's labels cannot be kept here ({error}). "
                "Delete it, or set CHAINTAG_CACHE_DIR"
            )
    return _connect(":memory:")


def _connect(path: str) -> sqlite3.Connection:
    store = sqlite3.connect(path, _WAIT_SECONDS)
    store.execute("CREATE TABLE IF NOT EXISTS labels (document BLOB PRIMARY KEY, spans TEXT)")
    if store.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError("the file is damaged")
    return store


def _digest(document: Document) -> bytes:
    """Of all that a teacher can see of a document."""
    tokens = document.tokens
    given = tokens and [tokens.words, tokens.sentence_offsets, sorted(tokens.columns.items())]
    return hashlib.sha256(json.dumps([document.text, given], default=list).encode()).digest()[:16]
