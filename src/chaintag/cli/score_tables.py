"""Scores and errors on the terminal."""

from collections import Counter
from itertools import chain
from typing import TYPE_CHECKING, Any

from chaintag.cli.console import show, show_table

if TYPE_CHECKING:
    from chaintag.evaluation import Scores
    from chaintag.evaluation.difference import Difference
    from chaintag.evaluation.findings import Findings
    from chaintag.evaluation.mistakes import Tally

_STRINGS = 5  # of each list; the page has more


def show_scores(scores: "Scores") -> None:
    """Print the table of scores by type, in percent."""
    show_table(
        ["type", "precision", "recall", "F1", "gold", "predicted", "correct"],
        [
            [label]
            + [f"{100 * fraction:.2f}" for fraction in (row.precision, row.recall, row.f1)]
            + [f"{count:,}" for count in (row.gold, row.predicted, row.correct)]
            for label, row in [*scores.types.items(), *_levels(scores), ("overall", scores)]
        ],
    )


def _levels(whole: "Scores | Difference") -> list[tuple[str, Any]]:
    rows = [("outer entities", whole.outer), ("inner entities", whole.inner)]
    return rows if whole.outer else []


def show_findings(findings: "Findings") -> None:
    from chaintag.evaluation.mistakes import most_often
    from chaintag.evaluation.outcomes import ERRORS, confusion

    scores, outcomes = findings.scores, list(chain.from_iterable(findings.outcomes))
    show_scores(scores)
    show()
    if covered := scores.coverage:
        show(
            f"covered by predictions of any type: {covered.entities:.2%} of the entities wholly, "
            f"and {covered.other_text:.2%} of the other text"
        )
    missed, wrong = most_often(outcomes, _STRINGS)
    _show_strings("most often missed", missed)
    _show_strings("most often wrong", wrong)
    kinds = confusion(outcomes).kinds
    show("errors: " + ", ".join(f"{kinds[kind]:,} {kind}" for kind in ERRORS))
    if scores.against:
        show(f"\nagainst {findings.old_name}")
        _show_difference(scores.against)
        for title, is_fixed in (("most often fixed", True), ("most often broken", False)):
            changed = (change.gold for change in findings.changes if change.is_fixed == is_fixed)
            _show_strings(title, Counter((e.text, e.label) for e in changed).most_common(_STRINGS))
        show(findings.verdict)


def _show_strings(title: str, tally: "Tally") -> None:
    shown = [f"[{_shortened(text)} {label}] {n:,}" for (text, label), n in tally]
    if shown:
        show(f"{title}: {', '.join(shown)}")


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 40 else f"{line[:39]}…"


def _show_difference(against: "Difference") -> None:
    show_table(
        ["type", "old F1", "new F1", "difference", "95% interval", "fixed", "broken"],
        [
            [
                label,
                *(f"{100 * f1:.2f}" for f1 in (row.f1, row.f1 + row.difference)),
                f"{100 * row.difference:+.2f}",
                " to ".join(f"{100 * end:+.2f}" for end in row.interval or ()) or "none",
                *(f"{count:,}" for count in (row.fixed, row.broken)),
            ]
            for label, row in [*against.types.items(), *_levels(against), ("overall", against)]
        ],
    )
    show()
