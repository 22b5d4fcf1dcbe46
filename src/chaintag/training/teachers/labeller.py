"""Having a teacher label texts: in short passages, and none of them twice."""

import hashlib
import json
import logging
import math
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from chaintag.document import Document, Entity, without_overlaps
from chaintag.errors import DataError, warn
from chaintag.features.dense.disk_cache import DiskCache
from chaintag.features.dense.encoder import CHUNK_TOKENS
from chaintag.features.dense.spacing import has_unspaced_script
from chaintag.schemes import OUTSIDE, Span
from chaintag.tagger.batches import with_entities
from chaintag.training.teachers.chat import ChatTeacher
from chaintag.training.teachers.passages import Passage, moved, passages_of, without_stretches
from chaintag.training.teachers.teacher import Answer, Teacher
from chaintag.training.teachers.unlabelled import Text
from chaintag.util.batches import in_batches
from chaintag.util.progress import logged_progress

_FAILED = b"failed "  # before the digest of a passage that has ever been left unlabelled


class Labelled(NamedTuple):
    """A text with its tokens and a teacher's entities."""

    document: Document
    unlabelled: list[tuple[int, int]]  # the stretches of characters that got no answer
    has_failed: bool  # whether any did, in this run or in an earlier one

    def answered(self) -> Document:
        """Return the document without the sentences that got no answer."""
        return without_stretches(self.document, self.unlabelled)

    def answered_part_of(self, gold: Document) -> Document:
        """Return the same text's gold data without those sentences, which must not be scored."""
        if not self.unlabelled:
            return gold
        return without_stretches(replace(self.document, entities=gold.entities), self.unlabelled)


class Labeller:
    """Runs a teacher through its cache. As a context manager, it reports on the run at its end.

    `new_types` renames the teacher's types. It refuses to hand over more than `budget` tokens.
    """

    def __init__(
        self, teacher: Teacher, new_types: Mapping[str, str], budget: float = math.inf
    ) -> None:
        self.teacher, self.new_types, self._budget = teacher, new_types, budget
        self._cache, self._spent = DiskCache("taught", "labels", teacher.key), 0
        self._passages = self.unanswered = 0

    @property
    def types(self) -> set[str]:
        """The teacher's types under their new names. It is empty if only labels can show them."""
        return {self.new_types.get(name, name) for name in self.teacher.types or ()} - {OUTSIDE}

    def __enter__(self) -> "Labeller":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._cache.close()
        teacher, cause = self.teacher, "it returned None"
        if isinstance(teacher, ChatTeacher):
            teacher.report()
            cause = teacher.commonest_failure
        if not kind:
            self.check()
        if self.unanswered and not kind:
            warn(
                f"{teacher.name} left {self.unanswered:,} of {self._passages:,} passages "
                f"unlabelled: {cause}. Another run asks for them again"
            )

    def check(self) -> None:
        """Raise an error if a chat model has failed on most passages, however few they are."""
        if isinstance(self.teacher, ChatTeacher) and 2 * self.unanswered > self._passages:
            raise self.teacher.mostly_failed(self.unanswered, self._passages)

    def label(self, texts: Sequence[Text], *, quiet: bool = False) -> list[Labelled]:
        """Return each text with the teacher's entities, which lie on its tokens."""
        reads = self.teacher.reads
        cut = [
            [
                (_digest(passage.document, with_tokens=reads != "sentences"), passage)
                for passage in passages_of(text, reads)
            ]
            for text in texts
        ]
        passages = {digest: passage for pieces in cut for digest, passage in pieces}
        failed = {digest for digest in passages if self._cache.get(_FAILED + digest)}
        answers = self._answers(passages, failed, quiet)
        # Only now, so that a run which was stopped for its failures leaves no trace of them.
        self._cache.put((_FAILED + digest, "yes") for digest in passages if answers[digest] is None)
        labelled = []
        for text, pieces in zip(texts, cut, strict=True):
            found = (e for digest, p in pieces for e in moved(answers[digest] or (), p.start))
            entities = without_overlaps(_on_tokens(found, text.split, self.new_types))
            gaps = [
                (p.start, p.start + len(p.document.text)) for d, p in pieces if answers[d] is None
            ]
            has_failed = bool(gaps) or any(digest in failed for digest, _ in pieces)
            labelled.append(Labelled(with_entities(text.split, entities), gaps, has_failed))
            self._passages += len(pieces)
            self.unanswered += len(gaps)
        return labelled

    def _answers(
        self, passages: Mapping[bytes, Passage], failed: Set[bytes], quiet: bool
    ) -> dict[bytes, Answer]:
        answers = {digest: _from_json(self._cache.get(digest)) for digest in passages}
        new = [digest for digest, answer in answers.items() if answer is None]
        total = sum(passage.tokens for passage in passages.values())
        done = total - sum(passages[digest].tokens for digest in new)
        self._spend(total - done)
        if not quiet:
            resumed = f", of which {done:,} are done already" * (done > 0)
            logging.getLogger("chaintag").info(f"The teacher labels {total:,} tokens{resumed}")
        progress, lock = logged_progress("Labelled", total, done), threading.Lock()

        def keep(found: Mapping[bytes, Answer]) -> None:
            nonlocal done
            self._cache.put((d, _to_json(spans)) for d, spans in found.items() if spans is not None)
            with lock:
                answers.update(found)
                done += sum(passages[digest].tokens for digest in found)
                if not quiet:
                    progress(done / max(total, 1))

        if isinstance(self.teacher, ChatTeacher):  # each of whose answers costs money
            self.teacher.label_each(
                [passages[digest].document for digest in new],
                lambda number, answer: keep({new[number]: answer}),
                [digest in failed for digest in new],
            )
        else:
            for chunk in in_batches(
                new, size=lambda digest: passages[digest].tokens, limit=CHUNK_TOKENS
            ):
                found = self.teacher.label([passages[digest].document for digest in chunk])
                keep(dict(zip(chunk, found, strict=True)))
        return answers

    def _spend(self, tokens: int) -> None:
        if self._spent + tokens > self._budget:
            raise DataError(
                f"the text has more than the budget of {self._budget:,} tokens",
                "Raise --budget, or train a student on it. The answers so far are kept",
                self.teacher.name,
            )
        self._spent += tokens


def _digest(document: Document, *, with_tokens: bool) -> bytes:
    """Return a digest of all that a teacher can see of a document."""
    tokens = document.tokens if with_tokens else None
    given = tokens and [tokens.words, tokens.sentence_offsets, sorted(tokens.columns.items())]
    # Older caches have labels that a transformer gave to such text with spaces put in.
    seen = [document.text, given, *["as written"] * has_unspaced_script(document.text)]
    return hashlib.sha256(json.dumps(seen, default=list).encode()).digest()[:16]


def _to_json(entities: list[Entity]) -> str:
    """Return the offsets and types alone, so that the cache holds no text."""
    return json.dumps([(int(e.start), int(e.end), e.label) for e in entities])


def _from_json(kept: str | None) -> Answer:
    try:
        return [Entity(*span) for span in json.loads(kept)] if kept else None
    except ValueError:  # a damaged answer is asked for again
        return None


def _on_tokens(
    entities: Iterable[Entity], document: Document, new_types: Mapping[str, str]
) -> Iterator[Entity]:
    """Yield each entity under its new type, widened to whole tokens, and cut at sentence ends."""
    tokens = document.given_tokens()
    bounds = tokens.sentence_offsets
    for entity in entities:
        first, stop, label = tokens.touched(entity)
        label = new_types.get(label, label)
        inner = bounds[bisect_right(bounds, first) : bisect_left(bounds, stop)]
        for start, end in pairwise([first, *inner, stop]):
            if start < end and label != OUTSIDE:
                yield tokens.entity(Span(start, end, label), document.text)
