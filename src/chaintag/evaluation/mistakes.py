"""Errors as something to act on: where each is in the gold files, and which strings recur."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from chaintag.document import Document, Entity, without_overlaps
from chaintag.evaluation.levels import are_nested
from chaintag.evaluation.matching import Pair, sentence_starts
from chaintag.evaluation.outcomes import Kind, Outcome, outcomes

# With their types in Arrow.
ERROR_COLUMNS = {
    "file": "string",
    "line": "int64",
    "document": "int64",
    "kind": "string",
    "gold": "string",
    "gold_label": "string",
    "gold_start": "int64",
    "gold_end": "int64",
    "predicted": "string",
    "predicted_label": "string",
    "predicted_start": "int64",
    "predicted_end": "int64",
    "confidence": "float64",
    "context": "string",
}
_CONTEXT = 100  # characters on each side

Tally = list[tuple[tuple[str, str], int]]  # a string and its type, and how often
Mistake = tuple[str, str, str]  # "missed" or "wrong", a string and its type


def line_at(document: Document, offset: int) -> int | None:
    """Return the line of a character: that of its token in a column file, or of its record."""
    tokens = document.tokens
    if tokens and tokens.lines:
        return tokens.lines[max(bisect_right(tokens.starts, offset) - 1, 0)]
    return document.line


def error_columns(pairs: Sequence[Pair]) -> dict[str, str]:
    """Return the columns of the table of errors, with their types.

    Where entities nest, `level` is that of the gold one, or else of the predicted one.
    """
    return ERROR_COLUMNS | ({"level": "string"} if are_nested(pairs) else {})


def error_rows(pairs: Sequence[Pair]) -> Iterator[dict[str, Any]]:
    """Yield a row of `error_columns` for every error, in the order of the gold."""
    columns = error_columns(pairs)
    for number, pair in enumerate(pairs, 1):
        document = pair.document
        edges = [*sentence_starts(document), len(document.text)]
        gold, predicted = (set(without_overlaps(side)) for side in (pair.gold, pair.predicted))
        for error in outcomes(pair):
            if error.kind is Kind.CORRECT:
                continue
            line = line_at(document, (error.gold or error).start)
            cells: list[Any] = [document.source, line, number, str(error.kind)]
            for e in (error.gold, error.predicted):
                cells += (e.text, e.label, int(e.start), int(e.end)) if e else [None] * 4
            cells += (
                error.predicted and error.predicted.confidence,
                _context(document, edges, error),
            )
            if "level" in columns:
                is_outer = error.gold in gold if error.gold else error.predicted in predicted
                cells.append("outer" if is_outer else "inner")
            yield dict(zip(columns, cells, strict=True))


def _context(document: Document, edges: list[int], error: Outcome) -> str:
    opening = edges[bisect_right(edges, error.start) - 1]
    closing = edges[min(bisect_right(edges, error.end - 1), len(edges) - 1)]
    start, end = max(opening, error.start - _CONTEXT), min(closing, error.end + _CONTEXT)
    words = document.text[start:end].split()
    return " ".join(["…"] * (start > opening) + words + ["…"] * (end < closing))


def mistaken_strings(outcome: Outcome) -> dict[Mistake, Entity]:
    """Return an error's entities, by the entry of a `most_often` list that each counts for."""
    sides = {"missed": outcome.gold, "wrong": outcome.predicted}
    is_error = outcome.kind is not Kind.CORRECT
    return {(side, e.text, e.label): e for side, e in sides.items() if e and is_error}


def places_of(
    mistakes: Iterable[Mistake], pairs: Sequence[Pair], by_document: Sequence[Sequence[Outcome]]
) -> dict[Mistake, dict[str, list[int]]]:
    """Return every line of each mistake, by file. A document with no lines has an empty list."""
    places: dict[Mistake, dict[str, list[int]]] = {mistake: {} for mistake in mistakes}
    for number, (pair, found) in enumerate(zip(pairs, by_document, strict=True), 1):
        for outcome in found:
            for mistake, entity in mistaken_strings(outcome).items():
                if mistake in places:
                    file = pair.document.source or f"document {number}"
                    lines = places[mistake].setdefault(file, [])
                    if (line := line_at(pair.document, entity.start)) and line not in lines[-1:]:
                        lines.append(line)
    return places


def most_often(found: Iterable[Outcome], limit: int) -> tuple[Tally, Tally]:
    """Return the gold strings most often missed, and the predicted strings most often wrong."""
    errors = [outcome for outcome in found if outcome.kind is not Kind.CORRECT]
    missed = Counter((e.gold.text, e.gold.label) for e in errors if e.gold)
    wrong = Counter((e.predicted.text, e.predicted.label) for e in errors if e.predicted)
    return missed.most_common(limit), wrong.most_common(limit)
