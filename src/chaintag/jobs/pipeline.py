"""Input files to tagged output, as a stream: the work of `chaintag tag`, here or on a cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, groupby
from typing import Any

from chaintag.document import Document
from chaintag.formats import WRITERS, Input, ReadOptions, files_read, open_input, read_corpus
from chaintag.tagger.alternatives import best_labellings, marginals
from chaintag.tagger.tagger import Tagger, decoder_of
from chaintag.text import align


@dataclass(frozen=True, kw_only=True)
class Job:
    """The flags of `chaintag tag` that shape its output."""

    to: str = "jsonl"
    reading: ReadOptions = field(default_factory=ReadOptions)
    lines: bool = False
    min_confidence: float = 0
    least_confident: int | None = None
    marginals: bool = False
    nbest: int | None = None
    fixed: bool = False
    names_files: bool = False  # whether raw text's records say which file they come from
    threads: int | None = None

    def open(self, path: str) -> Input:
        if self.fixed and len(files_read(path)) > 1:  # a brat pair
            corpus = read_corpus(path, self.reading, labelled=False)
            return Input(corpus.format, iter(corpus.documents))
        opened = open_input(path, self.reading, lines=self.lines, labels=self.fixed)
        if self.names_files and opened.format == "text":
            named = (replace(d, meta={"file": path, **d.meta}) for d in opened.documents)
            return replace(opened, documents=named)
        return opened

    def output(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[str]:
        """The tagged inputs in the format `to`, a piece at a time."""
        if self.to != "conll" or self.least_confident:
            yield from self._written(tagger, inputs)
            return
        # Each echo is a part, and so is each run of other inputs. A blank line keeps them apart.
        for number, (echo, group) in enumerate(groupby(inputs, lambda opened: opened.echo)):
            yield "\n" * bool(number)
            yield from echo(self.tagged(tagger, group)) if echo else self._written(tagger, group)

    def tagged(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[Document]:
        """The inputs' documents with their entities. Nothing is read until one is asked for."""
        decoder = decoder_of(tagger)
        bursts: Iterator[Iterable[Document]] = _bursts(inputs)
        if self.least_confident:
            everything = chain.from_iterable(bursts)
            bursts = iter([decoder.least_confident(everything, self.least_confident, self.threads)])
        documents = chain.from_iterable(
            decoder.tag_stream(burst, self.threads, self.min_confidence, fixed=self.fixed)
            for burst in bursts
        )
        for document in documents:
            if self.marginals:
                document = _with_field(document, marginals=marginals(decoder, document))
            if self.nbest:
                document = _with_field(
                    document, nbest=best_labellings(decoder, document, self.nbest)
                )
            yield document

    def _written(self, tagger: Tagger, inputs: Iterable[Input]) -> Iterator[str]:
        documents = self.tagged(tagger, inputs)
        if self.to == "html":
            from chaintag.reports.highlight import highlighted_page

            return highlighted_page(documents)
        if self.to == "conll":
            documents = align(documents, decoder_of(tagger).model.tokenizer)
        return WRITERS[self.to](documents)


def _bursts(inputs: Iterable[Input]) -> Iterator[Iterator[Document]]:
    """The documents, cut wherever the input may pause. Use up each burst before the next."""
    marked = ((d, opened.is_latest(d)) for opened in inputs for d in opened.documents)

    def burst(first: tuple[Document, bool]) -> Iterator[Document]:
        for document, is_latest in chain([first], marked):
            yield document
            if is_latest:
                return

    return map(burst, marked)


def _with_field(document: Document, **records: Iterable[Any]) -> Document:
    fields = {name: list(map(asdict, values)) for name, values in records.items()}
    return replace(document, meta={**document.meta, **fields})
