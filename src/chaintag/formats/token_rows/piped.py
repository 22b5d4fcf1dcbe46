"""A sentence a line, each token written as word|POS|tag, word|tag or word/tag."""

from collections import Counter
from collections.abc import Iterator

from chaintag.errors import DataError
from chaintag.formats.findings import Reading
from chaintag.formats.source import Source
from chaintag.formats.tags import is_sure_tag
from chaintag.formats.token_rows import DOCUMENT_MARK
from chaintag.formats.token_rows.conll import split_at_spaces
from chaintag.formats.token_rows.documents import read_rows
from chaintag.formats.token_rows.rows import Break, Row, Rows, fitted_to
from chaintag.formats.token_rows.signature import are_codes


def _tokens(source: Source) -> list[str]:
    return [token for line in source.sample for token in split_at_spaces(line)]


def _joiner(source: Source) -> str | None:
    """Return the sign that joins a tag, or else a part of speech, to nearly every token."""
    tokens = _tokens(source)
    for joiner in "|/":
        ends = [token.rpartition(joiner)[2] for token in tokens if joiner in token[1:-1]]
        is_tagged = any(map(is_sure_tag, ends)) or (joiner == "|" and are_codes(ends))
        if len(ends) > 0.8 * len(tokens) and is_tagged:
            return joiner
    return None


def sniff(source: Source) -> bool:
    """Return whether lines hold several such tokens. With one a line, they are CSV."""
    lines = sum(bool(line.strip()) for line in source.sample)
    joiner = _joiner(source)
    return joiner is not None and (
        joiner == "/" or lines == 1 or len(_tokens(source)) >= 1.5 * lines
    )


def read(source: Source) -> Reading:
    """Read the documents of such a file."""
    joiner = _joiner(source) or "|"
    joins = Counter(token.count(joiner) for token in _tokens(source))
    width = 1 + max(joins, key=joins.__getitem__, default=0)
    # With a token a line, blank lines end the sentences.
    has_sentences = any(len(split_at_spaces(line)) > 1 for line in source.sample) or joiner == "|"
    faults: list[DataError] = []

    def cut() -> Iterator[Row]:
        for number, line in enumerate(source.lines(), 1):
            if line.startswith(DOCUMENT_MARK):
                yield number, Break.DOCUMENT
                continue
            for token in split_at_spaces(line):
                cells = token.rsplit(joiner, width - 1)
                if len(cells) < width:
                    cause = f"{token[:50]!r} has {len(cells)} of the {width} parts of the others"
                    remedy = f"Write each token as word{joiner}POS{joiner}tag or word{joiner}tag"
                    faults.append(source.error(cause, remedy, number))
                yield number, fitted_to(width, cells)
            if has_sentences or not line.strip():
                yield number + 1, Break.SENTENCE  # before the tokens of the next line

    return read_rows(Rows(cut(), width, faults=faults), source)
