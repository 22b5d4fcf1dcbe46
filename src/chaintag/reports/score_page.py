"""The page that shows how good predictions are, and where they go wrong."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from itertools import chain

from chaintag.evaluation.bootstrap import RESAMPLES, Interval, Units, f1_interval
from chaintag.evaluation.findings import Findings
from chaintag.evaluation.levels import by_level
from chaintag.evaluation.mistakes import line_at, most_often, places_of
from chaintag.evaluation.outcomes import ERRORS, Kind, confusion
from chaintag.evaluation.scores import Scores
from chaintag.reports.highlight import Palette
from chaintag.reports.pages import render
from chaintag.reports.passages import PASSAGES_OF_A_KIND, Passage, most_telling, passages

TYPES_IN_TABLE = 200
TYPES_IN_MATRIX = 20
STRINGS = 15
CHANGES_OF_A_KIND = 200


def score_page(findings: Findings) -> Iterator[str]:
    """Return a page with a bounded number of sentences, which says what it leaves out."""
    pairs, scores, by_document = findings.pairs, findings.scores, findings.outcomes
    units, levels = Units(pairs), by_level(pairs) if scores.outer else {}
    matrix = confusion(chain.from_iterable(by_document))
    candidates = [
        passage
        for number, (pair, found) in enumerate(zip(pairs, by_document, strict=True), 1)
        for passage in passages(pair.document, number, found)
    ]
    missed, wrong = most_often(chain.from_iterable(by_document), STRINGS)
    tallies = {"missed": missed, "wrong": wrong}
    anchors = {
        (side, *string): f"{side}-{rank}"
        for side, tally in tallies.items()
        for rank, (string, _) in enumerate(tally, 1)
    }
    shown = most_telling(candidates, anchors)
    shown_types = {
        entity.label for passage in shown for each in passage.outcomes for entity in each.entities
    }
    table_types = _most_mistaken(scores, TYPES_IN_TABLE)
    return render(
        "scores.html",
        findings=findings,
        figure=_figure(findings),
        tallies=tallies,
        anchors=anchors,
        places=places_of(anchors, pairs, by_document),
        changes_of_a_kind=CHANGES_OF_A_KIND,
        line_at=line_at,
        scores=scores,
        table_types=table_types,
        intervals={label: _interval(units, label) for label in [None, *table_types]},
        level_intervals={name: _interval(Units(level), None) for name, level in levels.items()},
        units=units.count,
        resamples=RESAMPLES,
        Kind=Kind,
        errors=ERRORS,
        confusion=matrix,
        largest_error=matrix.largest_error or 1,
        matrix_types=_most_mistaken(scores, TYPES_IN_MATRIX),
        passages=shown,
        passages_left_out=len(candidates) - len(shown),
        faulty_left_out=_faulty(candidates) - _faulty(shown),
        passages_of_a_kind=PASSAGES_OF_A_KIND,
        type_numbers={label: number for number, label in enumerate(sorted(shown_types))},
        palette=Palette(),
    )


def _figure(findings: Findings) -> str | None:
    if not findings.curve:
        return None
    from chaintag.reports.recall_figure import recall_figure

    return b64encode(recall_figure(findings.curve, findings.recall_bias)).decode()


def _interval(units: Units, label: str | None) -> Interval | None:
    """Return the interval of F1, or None for one unit, whose resamples would claim certainty."""
    return f1_interval(units.counts(label)) if units.count > 1 else None


def _faulty(some: Sequence[Passage]) -> int:
    return sum(bool(passage.errors) for passage in some)


def _most_mistaken(scores: Scores, limit: int) -> list[str]:
    def mistakes(label: str) -> int:
        row = scores.types[label]
        return row.gold + row.predicted - 2 * row.correct

    return sorted(sorted(scores.types, key=mistakes, reverse=True)[:limit])
