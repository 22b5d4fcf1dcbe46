"""Rows of one token each to Documents: what all formats with columns share."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, compress, pairwise
from math import inf

from chaintag.document import Document, document_of_words
from chaintag.errors import DataError
from chaintag.formats.findings import Reading, TagColumns
from chaintag.formats.given_tokens import in_text
from chaintag.formats.names import plain
from chaintag.formats.source import Source
from chaintag.formats.tags import read_tags, with_phrases_apart
from chaintag.formats.token_rows.levels import Tags, longest_spans, with_all_levels
from chaintag.formats.token_rows.roles import find_roles
from chaintag.formats.token_rows.rows import Break, HeldRows, Rows, check_width
from chaintag.formats.token_rows.signature import is_running_text
from chaintag.schemes import OUTSIDE

Bounds = list[int]  # the rows where a document's sentences start, and then the row after its last

_ARTIFICIAL_SENTENCES = 12
_MAX_DOCUMENT = 50_000  # tokens after which the next sentence starts another document
# Rows read at a time when labels are not: many at first, to judge the columns by, and then few
# enough to stay in the processor's cache.
_BATCH, _LATER_BATCH = 120_000, 6_000
_LONGEST_SENTENCE = 300  # tokens, past which rows are taken to lack sentence breaks
_LANGUAGE = re.compile(r"(?:[a-z]{2,3}(?:-[a-z]+)*|simple):(?=.)")  # WikiANN's, as in en:Oslo


def read_rows(
    rows: Rows, source: Source, on_lines: Callable[[list[int]], None] | None = None
) -> Reading:
    """Read a file's rows. `on_lines` is given the line of each token, a document at a time."""
    held = _no_rows(rows, source)
    most = inf if source.reads_labels else _BATCH
    has_more = held.extend(rows.rows, most, most)
    if not held.lines:
        return Reading([])
    maker = _DocumentMaker(held, rows, rows.width, source)

    def documents(has_more: bool) -> Iterator[Document]:
        while held.lines:
            batch, [tags] = maker.sound_part([maker.roles.tags])
            if has_more and batch and (len(batch) > 1 or len(held.lines) < _BATCH):
                batch.pop()  # it may go on in the next batch
            for bounds in batch:
                document = maker.document(bounds, tags)
                if on_lines:
                    on_lines(held.lines[bounds[0] : bounds[-1]])
                yield document
            if not has_more:
                return
            held.drop_first(batch[-1][-1] if batch else 0)
            has_more = held.extend(rows.rows, min(_LATER_BATCH, most), most)

    roles = maker.roles
    names = ",".join("word" if at == roles.word else "_" for at in range(rows.width - 1))
    advice = f"If the last column holds tags, say so with --columns {names},tag"
    return Reading(
        documents(has_more),
        has_labels=bool(roles.tags),
        description=roles.describe(),
        advice=advice if roles.word < rows.width - 1 else "",
        unread_labels="" if roles.unread is None else f'the column "{rows.header[roles.unread]}"',
        tag_columns=TagColumns(rows.width, roles.tags, roles.digest, roles.passed_over),
    )


def read_two_taggings(rows: Rows, source: Source) -> tuple[list[Document], list[Document]]:
    """Return the documents with the file's own tags, and again with the tags of its last column."""
    held, last = _no_rows(rows, source), rows.width - 1
    held.extend(rows.rows)
    maker = _DocumentMaker(held, rows, last, source) if held.lines and last > 1 else None
    if maker is None or not maker.roles.tags:
        raise source.error(
            "there are not two columns of tags",
            "Give one file whose last columns are the gold and the predicted tag, or two files",
        )
    documents, taggings = maker.sound_part([maker.roles.tags, [last]])
    gold, predicted = ([maker.document(bounds, tags) for bounds in documents] for tags in taggings)
    return gold, predicted


def _no_rows(rows: Rows, source: Source) -> HeldRows:
    check_width(rows.width, source)
    return HeldRows([[] for _ in range(rows.width)])


class _DocumentMaker:
    """Makes documents of the held rows, in the way that the first `width` columns first showed."""

    def __init__(self, held: HeldRows, rows: Rows, width: int, source: Source) -> None:
        self._held, self._row_faults, self._source = held, rows.faults, source
        sentences = len({0} | held.rows_after(Break.SENTENCE) - {len(held.lines)})
        self.roles = roles = find_roles(held.columns[:width], rows.header, sentences, source)
        words = held.columns[roles.word][:1000]
        if not roles.tags and sum(map(is_running_text, words)) * 2 > len(words):
            cause = f"column {roles.word + 1} holds running text, not one token a row"
            raise source.error(cause, "Read it as plain text with --format text", held.lines[0])
        self._has_marks = roles.document is not None
        self._misc = [at for at, name in enumerate(rows.header) if plain(name) == "misc"]
        self._has_language = sum(bool(_LANGUAGE.match(w)) for w in words) > max(0.8 * len(words), 1)
        if self._has_language:
            source.warn(f"language prefixes removed from the tokens, as from {words[0][:40]!r}")
        # With a character a row and rows for the spaces too, the text is spelled out.
        are_letters = all(len(word) < 2 for word in words)
        self._is_spelled = are_letters and len(words) > words.count("") >= len(words) / 20
        self._space_lines: set[int] = set()
        self._levels: list[Tags] = []  # every column of tags, where nested entities are kept

    def sound_part(self, taggings: Sequence[list[int]]) -> tuple[list[Bounds], list[Tags | None]]:
        """Return the documents without bad sentences, and the tags in each group of columns."""
        held, source = self._held, self._source
        documents, faults = self._cut(), self._row_faults[:]
        self._row_faults.clear()
        read: dict[int, Tags] = {}
        for at in chain(*taggings) if source.reads_labels else ():
            read[at], bad_tags = read_tags(held.columns[at], source, held.lines.__getitem__)
            read[at] = with_phrases_apart(held.columns[self.roles.word], read[at], source)
            faults += bad_tags.values()
        if faults:
            is_sound = self._reject_sentences(faults, sorted({0, *chain(*documents)}), read)
            held.keep(is_sound)
            read = {at: list(compress(tags, is_sound)) for at, tags in read.items()}
            documents = self._cut()
        self._levels = list(read.values()) if source.options.nested else []
        return documents, [
            longest_spans([read[at] for at in levels], source, held.lines) if read else None
            for levels in taggings
        ]

    def _reject_sentences(
        self, faults: list[DataError], starts: list[int], read: dict[int, Tags]
    ) -> list[bool]:
        """Reject each sentence that has a fault, for its first. Return which rows are left.

        Where sentences are not marked, only the bad row and the entities that touch it go.
        """
        lines = self._held.lines
        is_sound = [True] * len(lines)

        def is_tagged(row: int) -> bool:
            return any(tags[row] != OUTSIDE for tags in read.values())

        for fault in sorted(faults, key=lambda fault: fault.line or 0):
            row = max(bisect_right(lines, fault.line or 0) - 1, 0)
            if not lines or is_sound[row]:
                self._source.reject(fault)
            if lines and is_sound[row]:
                place = bisect_right(starts, row)
                start, end = starts[place - 1 : place + 1]
                if len(starts) == 2 or end - start > _LONGEST_SENTENCE:
                    start = next(
                        (at for at in range(row, start, -1) if not is_tagged(at - 1)), start
                    )
                    end = next((at for at in range(row + 1, end) if not is_tagged(at)), end)
                is_sound[start:end] = [False] * (end - start)
        self._source.count("tokens left out with the bad records", times=is_sound.count(False))
        return is_sound

    def _cut(self) -> list[Bounds]:
        held, roles = self._held, self.roles
        self._has_marks = self._has_marks or bool(held.breaks[Break.DOCUMENT])
        if "" in held.columns[roles.word]:
            self._drop_empty_words()
        size = len(held.lines)
        openings, starts = held.rows_after(Break.DOCUMENT), held.rows_after(Break.SENTENCE)
        if roles.document is not None:
            openings |= _changes(held.columns[roles.document])
        if roles.sentence is not None:
            starts = _changes(held.columns[roles.sentence])  # so empty rows mean nothing
        elif roles.index is not None:
            numbers = held.columns[roles.index]
            firsts = {row for row, number in enumerate(numbers) if number == numbers[0]}
            # Where blank lines end sentences, an index that repeats counts a word's morphemes.
            starts |= firsts & _changes(numbers) if starts - {0, size} else firsts
        for at in self._misc:  # as in HIPE, whose blank lines end documents
            cells = enumerate(map(str.casefold, held.columns[at]), 1)
            starts |= {row for row, cell in cells if "endofsentence" in cell}
        edges, cuts = sorted(starts | openings | {0, size}), sorted(openings | {size})
        most_sentences = len(edges) if self._has_marks else _ARTIFICIAL_SENTENCES
        documents, first = list[Bounds](), 0
        while first < len(edges) - 1:
            last = min(
                bisect_left(edges, cuts[bisect_right(cuts, edges[first])]),
                bisect_right(edges, edges[first] + _MAX_DOCUMENT),
                first + most_sentences,
            )
            documents.append(edges[first : last + 1])
            first = last
        return documents

    def _drop_empty_words(self) -> None:
        held, roles = self._held, self.roles
        words = list(held.columns[roles.word])
        id_columns = [held.columns[at] for at in (roles.sentence, roles.document) if at is not None]
        self._space_lines = {line for line in self._space_lines if line > held.lines[0]}
        for row in (row for row, word in enumerate(words) if not word):
            if self._is_spelled:
                self._space_lines.add(held.lines[row])
            else:
                self._source.count("rows without a token left out", held.lines[row])
            for ids in id_columns if row + 1 < len(words) else ():
                ids[row + 1] = ids[row + 1] or ids[row]
        held.keep(words)

    def document(self, bounds: Bounds, tags: Tags | None) -> Document:
        """Return the document in some of the held rows."""
        held, rows = self._held, slice(bounds[0], bounds[-1])
        words = held.columns[self.roles.word][rows]
        if self._has_language:
            words = [word.partition(":")[2] if _LANGUAGE.match(word) else word for word in words]
        document = document_of_words(
            words,
            [row - bounds[0] for row in bounds],
            None if tags is None else tags[rows],
            {name: held.columns[at][rows] for name, at in self.roles.others.items()},
            array("q", held.lines[rows]) if tags else (),
            artificial=not self._has_marks,
            source=self._source.name,
            line=held.lines[bounds[0]],
        )
        if len(self._levels) > 1:
            document = with_all_levels(
                document, [each[rows] for each in self._levels], self._source
            )
        if not self._is_spelled:
            return document
        pairs = zip(held.lines[rows], words, strict=True)
        letters = [" " * (line - 1 in self._space_lines) + word for line, word in pairs]
        sentences = document.given_tokens().by_sentence(letters)
        return in_text(document, "\n".join(map("".join, sentences)))


def _changes(ids: list[str]) -> set[int]:
    """Return the rows where an id changes; a blank cell repeats the one above."""
    filled = [(0, ""), *((row, value) for row, value in enumerate(ids) if value)]
    return {row for (_, before), (row, value) in pairwise(filled) if value != before}
