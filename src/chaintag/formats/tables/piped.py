"""spaCy's sentence a line, each token written as word|POS|tag or word|tag."""

from collections import Counter
from collections.abc import Iterator

from chaintag.document import Document
from chaintag.formats.source import Source
from chaintag.formats.tables.conll import split_at_spaces
from chaintag.formats.tables.rows import DOCUMENT_MARK, Break, Row, Rows, read_rows


def _sample(source: Source) -> list[list[str]]:
    return [tokens for tokens in map(split_at_spaces, source.sample) if tokens]


def sniff(source: Source) -> bool:
    """Whether lines hold several tokens, nearly all with a bar inside."""
    lines = _sample(source)
    tokens = [token for line in lines for token in line]
    barred = sum("|" in token[1:-1] for token in tokens)
    is_csv = len(lines) > 1 and len(tokens) < 1.5 * len(lines)  # with | as its delimiter
    return barred > 0.8 * len(tokens) and not is_csv


def read(source: Source) -> Iterator[Document]:
    """The documents of such a file."""
    bars = Counter(token.count("|") for line in _sample(source) for token in line)
    width = 1 + max(bars, key=bars.__getitem__, default=0)
    return read_rows(Rows(_rows(source, width), width), source)


def _rows(source: Source, width: int) -> Iterator[Row]:
    for number, line in enumerate(source.lines(), 1):
        if line.startswith(DOCUMENT_MARK):
            yield number, Break.DOCUMENT
            continue
        for token in split_at_spaces(line):
            cells = token.rsplit("|", width - 1)
            if len(cells) < width:
                cause = f"{token[:50]!r} has {len(cells)} of the {width} parts that the others have"
                raise source.error(cause, "Write each token as word|POS|tag or word|tag", number)
            yield number, cells
        yield number + 1, Break.SENTENCE  # before the tokens of the next line
