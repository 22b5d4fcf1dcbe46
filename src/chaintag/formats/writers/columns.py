"""Documents as CoNLL columns."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from chaintag.core.nesting import levels_of, overlap
from chaintag.core.schemes import OUTSIDE
from chaintag.document import Document
from chaintag.errors import warn
from chaintag.formats.scripts import without_surrogates
from chaintag.formats.token_rows import DOCUMENT_MARK, SENTENCE_MARK

_BREAKS_COLUMNS = re.compile("[\x00-\x1f\x85\u2028\u2029]")


def write_conll(documents: Iterable[Document], levels: int = 1) -> Iterator[str]:
    """Yield lines of a token, its POS if the first document has any, and an IOB2 tag a level.

    The documents must have tokens.
    """
    previous, has_pos, changed, unknown, deeper = None, False, 0, 0, 0
    for document in documents:
        tokens = document.given_tokens()
        if not tokens.words:
            continue
        if previous is None:
            has_pos = "pos" in tokens.columns
        elif not (previous.artificial and document.artificial):
            yield DOCUMENT_MARK + "\t-X-" * has_pos + f"\t{OUTSIDE}" * levels + "\n\n"
        pos = tokens.columns.get("pos") or ["_"] * len(tokens.words)
        entities = document.entities
        by_level = levels_of(entities) if overlap(entities) else [entities]
        tags = map(tokens.tags, [*by_level, *[[]] * levels][:levels])
        deeper += sum(map(len, by_level[levels:]))
        columns = [document.sentences, *[tokens.by_sentence(pos)] * has_pos, *tags]
        cells = {value: _cell(value) for column in columns for value in set(chain(*column))}
        changed += sum(cells[word] != word for word in tokens.words)
        unknown += (tokens.source_tags or ()).count(None)
        yield "".join(
            "".join(
                "\t".join(map(cells.__getitem__, row)) + "\n" for row in zip(*rows, strict=True)
            )
            + "\n"
            for rows in zip(*columns, strict=True)
            if rows[0]
        )
        previous = document
    if changed:
        warn(f"tokens changed because columns cannot hold some of their characters: {changed:,}")
    if unknown:
        warn(f"tokens whose label is not known, written as O: {unknown:,}")
    warn_of_deeper(deeper, levels)


def warn_of_deeper(count: int, levels: int) -> None:
    """Warn of entities that are nested too deeply to be written.

    Fixed spans and rules may lie deeper than the model's own entities do.
    """
    if count:
        warn(f"entities deeper than {levels} levels left out (JSONL holds all): {count:,}")


def _cell(value: str) -> str:
    if value in (DOCUMENT_MARK, SENTENCE_MARK):
        return value.replace("-", "_")  # or it would be read as a break
    return without_surrogates(_BREAKS_COLUMNS.sub(" ", value)).strip(" ") or "_"
