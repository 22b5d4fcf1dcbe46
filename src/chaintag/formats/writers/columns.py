"""Documents as CoNLL columns."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from chaintag.core.nesting import levels_of, overlap
from chaintag.document import Document
from chaintag.errors import warn
from chaintag.formats.scripts import without_surrogates
from chaintag.formats.token_rows import DOCUMENT_MARK, SENTENCE_MARK
from chaintag.schemes import OUTSIDE

_BREAKS_COLUMNS = re.compile("[\x00-\x1f\x85\u2028\u2029]")


class LineEndings:
    """Turns entities into the ends of their tokens' lines.

    An ending is a separator and an IOB2 tag for each level of nesting, and the line break. Lines
    start with the ending `outside`, so only the tokens of entities cost any time.
    """

    def __init__(self, levels: int, separator: str, cell: Callable[[str], str]) -> None:
        """`cell` makes a tag fit into one column."""
        self.levels, self._separator, self._cell = levels, separator, cell
        self.outside = self.of([OUTSIDE] * levels)
        self._with_tag, self._deeper = cache(self._ending_with), 0

    def of(self, cells: Iterable[str]) -> str:
        """Return the ending that has these cells."""
        return self._separator.join(["", *cells]) + "\n"

    def put_tags(
        self,
        document: Document,
        endings: list[str],
        lines: Sequence[int],
        first_line: int,
        *,
        may_nest: bool,
    ) -> None:
        """Tag `endings`, which start at `first_line`. `lines` holds the line of each token."""
        starts = document.given_tokens().starts
        levels = levels_of(document.entities) if may_nest else [document.entities]
        self._deeper += sum(map(len, levels[self.levels :]))
        for level, entities in enumerate(levels[: self.levels]):
            for entity in entities:
                token, prefix = bisect_left(starts, entity.start), "B-"
                while token < len(starts) and starts[token] < entity.end:
                    at = lines[token] - first_line
                    endings[at] = self._with_tag(endings[at], level, prefix, entity.label)
                    token, prefix = token + 1, "I-"

    def _ending_with(self, ending: str, level: int, prefix: str, label: str) -> str:
        cells = ending[:-1].split(self._separator)[1:]
        cells[level] = self._cell(prefix + label)
        return self.of(cells)

    def warn_of_deeper(self) -> None:
        """Warn of entities that had no column. Fixed spans and rules may lie that deep."""
        if count := self._deeper:
            warn(f"entities deeper than {self.levels} levels left out (JSONL holds all): {count:,}")


def write_conll(documents: Iterable[Document], levels: int = 1) -> Iterator[str]:
    """Yield lines of a token, its POS if the first document has any, and an IOB2 tag a level.

    The documents must have tokens.
    """
    tags = LineEndings(levels, "\t", _cell)
    previous, has_pos, changed, unknown = None, False, 0, 0
    for document in documents:
        tokens = document.given_tokens()
        if not (words := tokens.words):
            continue
        if previous is None:
            has_pos = "pos" in tokens.columns
        elif not (previous.artificial and document.artificial):
            yield DOCUMENT_MARK + "\t-X-" * has_pos + tags.outside + "\n"
        columns = [words, tokens.columns.get("pos") or ["_"] * len(words)] if has_pos else [words]
        cells = {value: _cell(value) for value in set(chain(*columns))}
        changed += sum(cells[word] != word for word in words)
        unknown += (tokens.source_tags or ()).count(None)
        endings = [tags.outside] * len(words)
        tags.put_tags(document, endings, range(len(words)), 0, may_nest=overlap(document.entities))
        rows = zip(*(map(cells.__getitem__, column) for column in columns), strict=True)
        lines = ["\t".join(row) + ending for row, ending in zip(rows, endings, strict=True)]
        yield "".join(
            "".join(sentence) + "\n" for sentence in tokens.by_sentence(lines) if sentence
        )
        previous = document
    if changed:
        warn(f"tokens changed because columns cannot hold some of their characters: {changed:,}")
    if unknown:
        warn(f"tokens whose label is not known, written as O: {unknown:,}")
    tags.warn_of_deeper()


def _cell(value: str) -> str:
    if value in (DOCUMENT_MARK, SENTENCE_MARK):
        return value.replace("-", "_")  # or it would be read as a break
    return without_surrogates(_BREAKS_COLUMNS.sub(" ", value)).strip(" ") or "_"
