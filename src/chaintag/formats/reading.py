"""Labelled data from any source, read whole."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

from chaintag.document import Document
from chaintag.errors import DataError, UsageError, warn
from chaintag.formats.checks import read_whole, refuse_bad_records, warn_of_oddities, with_new_types
from chaintag.formats.detection import detect, files_read, reader_of
from chaintag.formats.findings import Reading, TagColumns
from chaintag.formats.markup import brat
from chaintag.formats.options import OffsetUnit, ReadOptions, TagNames, TypeMap
from chaintag.formats.records import frames
from chaintag.formats.source import Purpose, Source
from chaintag.formats.spans import nested_entities
from chaintag.formats.token_rows import conll, conllu, spreadsheet
from chaintag.formats.token_rows.documents import read_two_taggings
from chaintag.formats.token_rows.levels import are_levels
from chaintag.schemes import OUTSIDE
from chaintag.util.files import StrPath, is_folder

Data = StrPath | Document | Iterable[Any]  # the iterable: of paths and Documents, or a table


@dataclass(frozen=True)
class Corpus:
    """Documents, and what they were read from."""

    documents: list[Document]
    name: str
    format: str
    description: str = ""  # the columns or fields that were used
    has_labels: bool = True
    tag_columns: TagColumns | None = None
    unread_labels: DataError | None = None  # about what looks like labels, but is not understood


def read(
    source: Data,
    *,
    format: str | None = None,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
    tag_names: TagNames | None = None,
    unknown_tag: str | None = None,
    offsets: OffsetUnit | None = None,
    skip_unlabelled: bool = False,
    text_field: str | None = None,
    spans_field: str | None = None,
    map_type: TypeMap | None = None,
    skip_bad: bool = False,
    nested: bool = False,
) -> list[Document]:
    """Read a file, a folder, "-" (standard input), a data frame or Dataset, or several of them.

    Args:
        source: What to read.
        format: The name of the format, such as "conll" or "json". By default it is detected.
        encoding: The encoding of the text. By default it is detected.
        columns: The columns' names in order, as in "word,pos,_,tag". By default they are detected.
        tag_names: The names of integer tags: a list, or the path of a JSON list or map.
        unknown_tag: The tag of tokens whose label is not known.
        offsets: The unit that the offsets of spans count. By default it is detected.
        skip_unlabelled: Whether to drop the documents that have no entity.
        text_field: The dotted path to a record's text or tokens.
        spans_field: The dotted path to a record's spans or tags.
        map_type: New names for types, as in {"PERSON": "PER"}. A type mapped to "O" is dropped.
        skip_bad: Whether to leave out bad records, and count them in a warning.
        nested: Whether to keep the entities that lie inside others.

    Returns:
        The documents, with their entities.
    """
    options = ReadOptions(
        format=format,
        encoding=encoding,
        columns=columns,
        tag_names=tag_names,
        unknown_tag=unknown_tag,
        offsets=offsets,
        skip_unlabelled=skip_unlabelled,
        text_field=text_field,
        spans_field=spans_field,
        map_type=map_type,
        skip_bad=skip_bad,
        nested=nested,
    )
    corpus = read_corpus(source, options, labelled=False)
    if corpus.unread_labels:
        warn(str(corpus.unread_labels))
    return corpus.documents


def read_corpus(source: Data, options: ReadOptions, *, labelled: bool = True) -> Corpus:
    """Read any source. With `labelled`, a file without labels is an error."""
    if isinstance(source, str | os.PathLike):
        return _finished(_read_path(os.fspath(source), options, labelled), options)
    if frames.is_frame(source):
        opened = Source("the dataset", [], options, Purpose.CORPUS)
        corpus = _corpus(partial(frames.read_frame, source), opened, "dataset", labelled)
        return _finished(corpus, options)
    items: object = [source] if isinstance(source, Document) else source
    if not isinstance(items, Iterable) or isinstance(items, Mapping | bytes):
        raise _wrong_source(source)
    parts = []
    for are_documents, group in groupby(items, lambda item: isinstance(item, Document)):
        if are_documents:
            retyped = with_new_types(list(group), options, "the documents")
            if options.nested:
                retyped = _without_crossings(retyped, options)
            documents = [d for d in retyped if d.entities or not options.skip_unlabelled]
            parts.append(Corpus(documents, "the documents", "Documents"))
            continue
        for item in group:
            if not isinstance(item, str | os.PathLike) and not frames.is_frame(item):
                raise _wrong_source(item)
            parts.append(read_corpus(item, options, labelled=labelled))
    return _joined(parts)


def _without_crossings(documents: list[Document], options: ReadOptions) -> list[Document]:
    source = Source("the documents", [], options)
    kept = [replace(d, entities=nested_entities(d.entities, source, d.line)) for d in documents]
    source.report()
    return kept


def read_predictions(path: str, options: ReadOptions, gold: Corpus) -> list[Document]:
    """Read a tagger's output for some gold data. Its own tags are in the last tag column."""
    corpus = _read_path(path, options, labelled=True, gold=gold)
    return with_new_types(corpus.documents, options, corpus.name)


def read_gold_and_predicted(
    source: StrPath, options: ReadOptions
) -> tuple[list[Document], list[Document]]:
    """Read conlleval's input: one file whose last column is the predicted tag, after the gold."""
    if options.nested:
        raise UsageError("with --nested, give the gold and the predictions as two files")
    opened = Source.open(os.fspath(source), options, Purpose.CORPUS)
    table = {"conll": conll, "conllu": conllu, "csv": spreadsheet}.get(detect(opened))
    if table is None:
        raise opened.error(
            "this is not a column file with gold and predicted tags",
            "Give the predictions as a second file",
        )
    gold, predicted = read_two_taggings(table.rows(opened), opened)
    refuse_bad_records(gold, opened)
    gold = with_new_types(gold, options, opened.name)
    tags = [
        [tag or OUTSIDE for d in side for s in d.tags for tag in s] for side in (gold, predicted)
    ]
    if any(d.entities for d in predicted) and are_levels(*tags):
        opened.warn(
            "the last two columns look like levels of nested entities, not gold and predictions. "
            "To score a nested model's output, give --nested, and the gold as a file of its own"
        )
    opened.report()
    return gold, with_new_types(predicted, options, f"{opened.name}, the predictions")


def _wrong_source(source: object) -> UsageError:
    return UsageError(
        f"cannot read a {type(source).__name__}. Give a path, a data frame, one split of a "
        "Dataset, or Documents, such as Document(text, entities) or "
        "Document.from_tokens(sentences, tags)"
    )


def _read_path(
    path: str, options: ReadOptions, labelled: bool, gold: Corpus | None = None
) -> Corpus:
    files, purpose = files_read(path), Purpose.PREDICTIONS if gold else Purpose.CORPUS
    pairs = [file for file in files if brat.sniff(file)]
    if pairs and options.format in (None, "brat"):
        opened = Source(path, [], options, purpose)
        if len(pairs) < len(files) and is_folder(path):
            opened.count("files without a .ann left out", times=len(files) - len(pairs))
        return _corpus(partial(brat.read, pairs), opened, "brat", labelled)
    if is_folder(path):
        return _joined([_read_path(str(file), options, labelled, gold) for file in files], path)
    opened = Source.open(path, options, purpose, gold_columns=gold.tag_columns if gold else None)
    name = detect(opened)
    return _corpus(reader_of(name), opened, name, labelled)


def _corpus(
    read: Callable[[Source], Reading], source: Source, format: str, labelled: bool
) -> Corpus:
    documents, found = read_whole(read, source)
    if not documents or (format == "text" and not any(d.text.strip() for d in documents)):
        source.report()
        raise source.error("there is no data in it", "Check the path, or export it again")
    if labelled and not found.has_labels:
        seen = "; ".join(filter(None, [format, found.description]))
        raise source.error(f"no labels were found in it, read as {seen}", found.advice)
    source.report()
    unread = None
    if found.unread_labels:
        unread = source.error(
            f"no labels were found, as {found.unread_labels} is in a form that is not understood",
            f"{found.advice}. If it holds no labels, rename it",
        )
    findings = found.description, found.has_labels, found.tag_columns, unread
    return Corpus(documents, source.name, format, *findings)


def _finished(corpus: Corpus, options: ReadOptions) -> Corpus:
    """Return a corpus with the user's options applied, and warn of anything odd in it."""
    documents = corpus.documents
    if options.skip_unlabelled and (empty := [d for d in documents if not d.entities]):
        place = f" (first on line {empty[0].line})" if empty[0].line else ""
        warn(f"{corpus.name}: records without a span left out: {len(empty):,}{place}")
        documents = [document for document in documents if document.entities]
    documents = with_new_types(documents, options, corpus.name)
    if corpus.has_labels:
        warn_of_oddities(documents, corpus.name)
    return replace(corpus, documents=documents)


def _joined(parts: Sequence[Corpus], name: str = "") -> Corpus:
    def distinct(values: Iterable[str]) -> str:
        return "; ".join(dict.fromkeys(filter(None, values)))

    return Corpus(
        [document for part in parts for document in part.documents],
        name or distinct(part.name for part in parts) or "the documents",
        distinct(part.format for part in parts) or "Documents",
        distinct(part.description for part in parts),
        all(part.has_labels for part in parts),
        unread_labels=next(filter(None, (part.unread_labels for part in parts)), None),
    )
