"""Input files to tagged output, as a stream: the work of `chaintag tag`, here or on a cluster."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from chaintag import formats
from chaintag.core.spans import Tagged
from chaintag.core.strings import Strings
from chaintag.core.tables import Item, Items, TextTable
from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.formats import WRITERS, Input, ReadOptions
from chaintag.formats.names import free_name
from chaintag.formats.writers import TABLE_WRITERS
from chaintag.formats.writers.columns import write_conll
from chaintag.formats.writers.entity_rows import (
    entity_columns,
    write_entity_rows,
)
from chaintag.jobs.inputs import each_field
from chaintag.tagger import Tagger, TagOptions, has_ids, model_of, tag_batches, tag_documents
from chaintag.tagger.uncertainty import LeastCertain, identity, least_confident
from chaintag.text import align

if TYPE_CHECKING:
    from chaintag.rules.redaction import Redaction

_ROWS_OF_ENTITIES = TABLE_WRITERS.keys() - {"jsonl"}
_WITHOUT_FIELDS = ("text", "pdf", "docx", "html", "mail", "xlsx")  # formats whose records are ours


class _HasLine(Protocol):
    @property
    def line(self) -> int | None: ...


Read = TypeVar("Read", bound=_HasLine)


@dataclass(frozen=True, kw_only=True)
class Job:
    """The flags of `chaintag tag` that shape its output."""

    to: str = "jsonl"
    reading: ReadOptions = field(default_factory=ReadOptions)
    lines: bool = False
    options: TagOptions = field(default_factory=TagOptions)
    text_fields: tuple[str, ...] = ()  # of which `reading` has the first
    redaction: "Redaction | None" = None
    counts: bool = False
    least_confident: int | None = None
    already_labelled: tuple[str, ...] = ()  # the texts' identities
    marginals: bool = False
    nbest: int | None = None
    names_files: bool = False  # whether rows, and raw text's records, say which file they come from
    threads: int | None = None

    def open(self, path: str) -> Input:
        """Open an input file as these flags ask."""
        if self.options.fixed and len(formats.files_read(path)) > 1:  # a brat pair
            corpus = formats.read_corpus(path, self.reading, labelled=False)
            return Input(corpus.format, iter(corpus.documents))
        opened = formats.open_input(
            path,
            self.reading,
            lines=self.lines,
            labels=self.options.fixed,
            rewrites=bool(self.redaction),
            fields=self.text_fields,
        )
        if self.reading.skip_unlabelled:
            opened = replace(opened, items=(d for d in opened.documents if d.entities), echo=None)
        if len(self.text_fields) > 1 and not self.redaction:
            return replace(opened, items=each_field(opened, self.text_fields))
        if self.names_files and opened.format in _WITHOUT_FIELDS and self.to in WRITERS:
            named = (replace(d, meta={"file": path, **d.meta}) for d in opened.documents)
            return replace(opened, items=named)
        return opened

    def output(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[str | bytes]:
        """Yield the tagged inputs in the format `to`, a piece at a time."""
        if self.counts:
            yield from TABLE_WRITERS[self.to](*self.counted(tagger, inputs))
        elif self.to in _ROWS_OF_ENTITIES:
            types, linked = dict[str, Any](), has_ids(tagger)
            rows = (replace(each, items=self._as_rows(each, types, linked)) for each in inputs)
            tagged, keeps_all = self._batches(tagger, rows), bool(self.least_confident)
            yield from write_entity_rows(
                tagged, self.to, types, keeps_all=keeps_all, has_ids=linked
            )
        elif self.to == "jsonl" and not (self.marginals or self.nbest):
            from chaintag.formats.writers.json_batches import write_batches

            yield from write_batches(self._batches(tagger, inputs))
        elif self.to != "conll" or self.least_confident:
            yield from self._written(tagger, inputs)
        else:
            # Each echo is a part, and so is each run of other inputs. Blank lines keep them apart.
            for number, (echo, run) in enumerate(groupby(inputs, lambda opened: opened.echo)):
                yield "\n" * bool(number)
                if echo:
                    yield from echo(self.tagged(tagger, run), model_of(tagger).levels)
                else:
                    yield from self._written(tagger, run)

    def counted(
        self, tagger: Tagger, inputs: Iterable[Input]
    ) -> tuple[list[dict[str, Any]], dict[str, str]]:
        """Return the rows and the columns of `--counts`."""
        from chaintag.jobs.counts import COUNT_COLUMNS, count_names

        columns = COUNT_COLUMNS | ({"id": "string"} if has_ids(tagger) else {})
        return count_names(self.tagged(tagger, inputs)), columns

    def tagged(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[Document]:
        """Yield the inputs' documents with their entities, reading only as they are asked for."""
        is_conll = self.to == "conll"
        options = replace(
            self.options, needs_confidence=not (is_conll or self.counts), needs_tokens=is_conll
        )
        for burst in self._bursts(tagger, inputs):
            yield from tag_documents(
                tagger, burst, options, self.threads, marginals=self.marginals, nbest=self.nbest
            )

    def _batches(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[Tagged]:
        """Do the same a batch at a time, and leave the entities as arrays."""
        for burst in self._bursts(tagger, inputs):
            yield from tag_batches(tagger, burst, self.options, self.threads)

    def _bursts(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[Iterable[Item]]:
        """Return what is to be tagged, in runs that end where the input may pause."""
        bursts = in_bursts((each, each.items) for each in inputs)
        if count := self.least_confident:
            everything, known = Items(chain.from_iterable(bursts)), set(self.already_labelled)
            chosen = least_confident(tagger, everything, count, known, self.threads)
            return iter([map(_with_certainty, chosen)])
        return bursts

    def _written(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[str]:
        documents = self.tagged(tagger, inputs)
        if self.to == "html":
            from chaintag.reports.highlight import highlighted_page

            return highlighted_page(documents, shows_uncertainty=bool(self.least_confident))
        if self.to == "conll":
            model = model_of(tagger)
            # Only a teacher's text, or a batch with constraints, still lacks its tokens.
            aligned = align(documents, model.tokenizer, nested=bool(model.inner))
            return write_conll(aligned, model.levels)
        return WRITERS[self.to](documents)

    def _as_rows(self, opened: Input, types: dict[str, Any], linked: bool) -> Iterator[Item]:
        """Yield the items with their output's other cells, and add the file's column `types`."""
        source, taken = opened.source, set(entity_columns(linked))
        taken.update(["page"] * (opened.format == "pdf"), ["file"] * self.names_files)
        # A bad record that was left out keeps its number.
        skipped = source.fault_lines if source and not self.options.fixed else []
        names, done = dict[str, str](), 0
        for item in opened.items:
            given = item.others.columns if isinstance(item, TextTable) else item.meta
            if not given.keys() <= names.keys():
                names = _renamed(given, taken, names)
                stated = opened.column_types
                types |= {new: stated[old] for old, new in names.items() if old in stated}
            cells = {names[name]: cell for name, cell in given.items()}
            if isinstance(item, TextTable):
                rows, done = np.arange(done, done + len(item)), done + len(item)
                rows += [bisect_right(skipped, line) for line in item.lines] if skipped else 0
                file = Strings.of([item.source]).take(np.zeros_like(rows))
                yield item.with_others(self._file_cell(file) | cells | {"row": rows})
            else:
                row, done = done // max(len(self.text_fields), 1), done + 1
                row += bisect_right(skipped, item.line or math.inf)
                yield replace(item, meta=self._file_cell(item.source) | cells | {"row": row})

    def _file_cell(self, cell: Any) -> dict[str, Any]:
        return {"file": cell} if self.names_files else {}


def identities_in(paths: Iterable[str], reading: ReadOptions) -> tuple[str, ...]:
    """Return the identities of the texts in some files, and of their lines, which may be texts."""
    found = set()
    for path in formats.expand_inputs(paths):
        for text in _texts_in(path, reading):
            found |= {identity(text), *map(identity, text.splitlines())}
    return tuple(sorted(found))


def _texts_in(path: str, reading: ReadOptions) -> list[str]:
    """The reader flags describe the text to be tagged, so they may not fit a tool's export."""
    try:
        plain = ReadOptions(text_field=reading.text_field, encoding=reading.encoding)
        return [document.text for document in formats.open_input(path, plain).documents]
    except DataError:
        return [document.text for document in formats.open_input(path, ReadOptions()).documents]


def _renamed(meta: Mapping[str, Any], taken: set[str], known: dict[str, str]) -> dict[str, str]:
    return known | {name: free_name(name, taken, meta) for name in meta if name not in known}


def _with_certainty(rated: LeastCertain) -> Document:
    added = {"score": rated.certainty, "doubtful_sentence": rated.sentence}
    meta = rated.document.meta
    others = {free_name(name, added, meta): value for name, value in meta.items()}
    return replace(rated.document, meta=others | added)


def in_bursts(inputs: Iterable[tuple[Input, Iterable[Read]]]) -> Iterator[Iterator[Read]]:
    """Yield what is read from inputs, in runs that end where one may pause. Use up each in turn."""
    marked = ((item, opened.is_latest(item.line)) for opened, items in inputs for item in items)

    def burst(first: tuple[Read, bool]) -> Iterator[Read]:
        for item, is_latest in chain([first], marked):
            yield item
            if is_latest:
                return

    return map(burst, marked)
