"""The raw text that a teacher labels."""

import os
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.formats import ReadOptions, expand_inputs, open_input, read_corpus
from chaintag.tagger.batches import with_entities
from chaintag.text import TokenizerSettings, align
from chaintag.util.containers import is_series

# A text with more lines than this, none blank and some too long for wrapped prose, is many texts.
_MOST_PARAGRAPHS, _WIDEST_PAGE = 30, 100


class Text(NamedTuple):
    """A document without labels."""

    given: Document  # as a teacher gets it: raw, unless its source had tokens
    split: Document  # with the tokens that the student learns from


def read_unlabelled(
    source: Any,
    options: ReadOptions,
    tokenizer: TokenizerSettings,
    most_tokens: int | None,
    *,
    lines: bool = False,
) -> list[Text]:
    """Read files, folders and Documents, up to the last sentence that fits `most_tokens`.

    With `lines`, each line of a text file is a document.
    """
    texts, room = [], most_tokens or sys.maxsize
    for document in _documents(source, options, lines):
        text = split_text(document, tokenizer)
        room -= len(text.split.given_tokens().words)
        if room < 0:
            text = split_text(_without_last_tokens(text, -room), tokenizer)
        if text.split.given_tokens().words:
            texts.append(text)
        if room <= 0:
            break
    if not texts:
        remedy = "Check the path" + ", or raise --max-tokens" * bool(most_tokens)
        raise DataError("there is no unlabelled text to learn from", remedy)
    return texts


def split_text(document: Document, tokenizer: TokenizerSettings) -> Text:
    given = with_entities(document, [])
    [split] = align([given], tokenizer)
    if given.tokens is None:  # one string for each distinct word halves the memory
        tokens = split.given_tokens()
        split = replace(split, tokens=replace(tokens, words=list(map(sys.intern, tokens.words))))
    return Text(given, split)


def _documents(source: Any, options: ReadOptions, lines: bool) -> Iterator[Document]:
    is_several = is_series(source) and not hasattr(source, "column_names")  # unlike a Dataset
    for item in source if is_several else [source]:
        if isinstance(item, str | os.PathLike):
            yield from _read_path(os.fspath(item), options, lines)
        elif isinstance(item, Document):
            yield item
        else:
            yield from read_corpus(item, options, labelled=False).documents


def _read_path(path: str, options: ReadOptions, lines: bool) -> Iterator[Document]:
    if path != "-" and not os.path.lexists(path):
        remedy = "Check the path. In Python, give a text itself as Document(text)"
        raise DataError("there is no such file or folder", remedy, path[:200])
    for file in expand_inputs([path]):
        opened = open_input(file, options, lines=lines)
        for document in opened.documents:
            yield from _lines_if_records(document) if opened.format == "text" else [document]


def _lines_if_records(document: Document) -> Iterable[Document]:
    lines = [line.removesuffix("\r") for line in document.text.strip().split("\n")]
    if len(lines) > _MOST_PARAGRAPHS and all(lines) and max(map(len, lines)) > _WIDEST_PAGE:
        return (Document(line, source=document.source) for line in lines)
    return [document]


def _without_last_tokens(text: Text, excess: int) -> Document:
    """Return the text with whole sentences removed from its end."""
    tokens = text.split.given_tokens()
    kept = bisect_right(tokens.sentence_offsets, len(tokens.words) - excess) - 1
    if text.given.tokens is None:
        return Document(text.given.text[: tokens.starts[tokens.sentence_offsets[kept]]])
    columns = {name: tokens.by_sentence(values)[:kept] for name, values in tokens.columns.items()}
    return Document.from_tokens(text.split.sentences[:kept], columns=columns)
