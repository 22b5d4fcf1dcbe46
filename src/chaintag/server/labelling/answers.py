"""What a person has answered, on disk and in memory."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from chaintag.document import Document
from chaintag.errors import ChaintagError
from chaintag.formats import ReadOptions, read_corpus
from chaintag.jobs.sentences import Sentence
from chaintag.schemes import Span
from chaintag.server.labelling.records import line_of
from chaintag.tagger.uncertainty import identity
from chaintag.text import TokenizerSettings, align
from chaintag.util.files import atomic_write, check_output, encoded, make_folder, remove_temporaries

ACCEPTED = "accepted.jsonl"
_SKIPPED = ".skipped.jsonl"  # hidden, so that no reader takes it for labels


def digest(*parts: object) -> str:
    return hashlib.sha256(encoded(repr(parts))).hexdigest()[:16]


def id_of(text: str) -> str:
    """Return a name for a sentence that stays the same when texts are added or moved."""
    return digest(identity(text))


@dataclass(frozen=True)
class Answer:
    """A sentence that a person has accepted with its entities, or has skipped."""

    id: str
    sentence: Document
    is_skipped: bool
    is_held_out: bool
    order: int  # in which the sentences were first answered

    @property
    def revision(self) -> str:
        """A digest of what was answered, by which a page shows what it means to replace."""
        spans = [(e.start, e.end, e.label) for e in self.sentence.entities]
        return digest(self.is_skipped, spans)

    @cached_property
    def document(self) -> Document:
        """The sentence with the other fields of its record."""
        fields = {"id": self.id, "order": self.order, "held_out": self.is_held_out}
        return replace(self.sentence, meta={**self.sentence.meta, **fields})

    @cached_property
    def line(self) -> bytes:
        return line_of(self.document)

    def with_tokens(self) -> Sentence:
        """Return the sentence with tokens on which its entities lie, as one sentence."""
        [split] = align([self.sentence], TokenizerSettings(sentences="none"), quiet=True)
        return Sentence(split, 0)

    def spans_in(self, sentence: Sentence) -> list[Span] | None:
        """Return its entities on a sentence's tokens, or None if they do not lie on those."""
        alone = sentence.excerpt().document
        tokens, entities = alone.given_tokens(), self.sentence.entities
        if alone.text != self.sentence.text or not all(map(tokens.holds, entities)):
            return None
        return sorted(map(tokens.span, entities))


class Answers:
    """The answers by their ids, in order. One thread may change them while others read them."""

    def __init__(self, folder: Path, modes: int) -> None:
        self._paths = {False: folder / ACCEPTED, True: folder / _SKIPPED}
        self._modes = modes
        remove_temporaries(folder, self._paths.values())
        # A kill can leave a sentence in both files. Then it was accepted, which is read last.
        found = {answer.id: answer for kind in (True, False) for answer in self._read(kind)}
        self.by_id = dict(sorted(found.items(), key=lambda item: item[1].order))

    @property
    def accepted(self) -> list[Answer]:
        return [answer for answer in self.by_id.values() if not answer.is_skipped]

    @property
    def next_order(self) -> int:
        return next(reversed(self.by_id.values())).order + 1 if self.by_id else 1

    def put(self, id: str, answer: Answer | None) -> None:
        """Store a sentence's answer, or withdraw it. If that fails, the earlier one stands."""
        earlier, changed = self.by_id.get(id), dict(self.by_id)
        if answer:
            changed[id] = answer
        else:
            changed.pop(id, None)
        for is_skipped in dict.fromkeys(one.is_skipped for one in (answer, earlier) if one):
            path = self._paths[is_skipped]
            if lines := [one.line for one in changed.values() if one.is_skipped == is_skipped]:
                with atomic_write(path, self._modes) as file:
                    file.write(b"".join(lines))
            else:
                check_output(path)
                path.unlink(missing_ok=True)  # an empty file would be an error for any reader
        self.by_id = changed

    def _read(self, is_skipped: bool) -> Iterator[Answer]:
        path, seen = self._paths[is_skipped], set[str]()
        check_output(path)
        if not (path.exists() and path.stat().st_size):
            return
        options = ReadOptions(format="jsonl", encoding="utf-8", offsets="codepoints")
        for number, record in enumerate(read_corpus(path, options, labelled=False).documents, 1):
            id, order = str(record.meta.get("id") or id_of(record.text)), record.meta.get("order")
            if id in seen:
                raise record.error("this sentence is in the file twice", "Remove one of its lines")
            seen.add(id)
            is_held_out = record.meta.get("held_out") is True
            yield Answer(
                id, record, is_skipped, is_held_out, order if type(order) is int else number
            )


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Make a folder, and keep a second process from writing its own answers over ours there."""
    make_folder(folder)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        cause = f"{folder}: another chaintag label is using this folder"
        raise ChaintagError(f"{cause}. Use its page, or stop it") from None
    with lock:
        yield
