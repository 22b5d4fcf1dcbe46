"""Input files to tagged output, as a stream: the work of `chaintag tag`, here or on a cluster."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

from chaintag import formats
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
from chaintag.tagger import Tagger, TagOptions, has_ids, model_of, tag_documents
from chaintag.tagger.uncertainty import LeastCertain, identity, least_confident
from chaintag.text import align

if TYPE_CHECKING:
    from chaintag.rules.redaction import Redaction

_ROWS_OF_ENTITIES = TABLE_WRITERS.keys() - {"jsonl"}
_WITHOUT_FIELDS = ("text", "pdf", "docx", "html", "mail", "xlsx")  # formats whose records are ours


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
            opened = replace(
                opened, documents=(d for d in opened.documents if d.entities), echo=None
            )
        if len(self.text_fields) > 1 and not self.redaction:
            return replace(opened, documents=each_field(opened, self.text_fields))
        if self.names_files and opened.format in _WITHOUT_FIELDS and self.to in WRITERS:
            named = (replace(d, meta={"file": path, **d.meta}) for d in opened.documents)
            return replace(opened, documents=named)
        return opened

    def output(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[str | bytes]:
        """Yield the tagged inputs in the format `to`, a piece at a time."""
        if self.counts:
            yield from TABLE_WRITERS[self.to](*self.counted(tagger, inputs))
        elif self.to in _ROWS_OF_ENTITIES:
            types, linked = dict[str, Any](), has_ids(tagger)
            rows = (replace(each, documents=self._as_rows(each, types, linked)) for each in inputs)
            tagged, keeps_all = self.tagged(tagger, rows), bool(self.least_confident)
            yield from write_entity_rows(
                tagged, self.to, types, keeps_all=keeps_all, has_ids=linked
            )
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
        bursts: Iterator[Iterable[Document]] = in_bursts(inputs)
        if count := self.least_confident:
            everything, known = chain.from_iterable(bursts), set(self.already_labelled)
            chosen = least_confident(tagger, everything, count, known, self.threads)
            bursts = iter([map(_with_certainty, chosen)])
        is_conll = self.to == "conll"
        options = replace(
            self.options, needs_confidence=not (is_conll or self.counts), needs_tokens=is_conll
        )
        for burst in bursts:
            yield from tag_documents(
                tagger, burst, options, self.threads, marginals=self.marginals, nbest=self.nbest
            )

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

    def _as_rows(self, opened: Input, types: dict[str, Any], linked: bool) -> Iterator[Document]:
        """Yield the documents with their cells as `meta`, and add the file's column `types`."""
        source, taken = opened.source, set(entity_columns(linked))
        taken.update(["page"] * (opened.format == "pdf"), ["file"] * self.names_files)
        names: dict[str, str] = {}
        for number, document in enumerate(opened.documents):
            if not document.meta.keys() <= names.keys():
                names = _renamed(document.meta, taken, names)
                stated = opened.column_types
                types |= {new: stated[old] for old, new in names.items() if old in stated}
            cells = {"file": document.source} if self.names_files else {}
            cells |= {names[name]: cell for name, cell in document.meta.items()}
            # A bad record that was left out keeps its number.
            skipped = source.fault_lines if source and not self.options.fixed else []
            row = number // max(len(self.text_fields), 1) + bisect_right(
                skipped, document.line or math.inf
            )
            yield replace(document, meta={**cells, "row": row})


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


def in_bursts(inputs: Iterable[Input]) -> Iterator[Iterator[Document]]:
    """Yield the documents in runs that end where the input may pause. Use up each in turn."""
    marked = ((d, opened.is_latest(d)) for opened in inputs for d in opened.documents)

    def burst(first: tuple[Document, bool]) -> Iterator[Document]:
        for document, is_latest in chain([first], marked):
            yield document
            if is_latest:
                return

    return map(burst, marked)
