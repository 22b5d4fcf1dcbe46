"""chaintag score, and the output that it shares with chaintag evaluate."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from chaintag.cli.console import note, show, show_table, write
from chaintag.cli.options import reads_data
from chaintag.cli.outputs import protect_inputs
from chaintag.errors import UsageError, warn

if TYPE_CHECKING:
    from chaintag.evaluation import Scores
    from chaintag.evaluation.matching import Pair
    from chaintag.formats import ReadOptions

Gold = Annotated[str, Argument(metavar="GOLD", help="Labelled data; - is standard input.")]
Json = Annotated[bool, Option("--json", help="Print the scores as one JSON object.")]
Strict = Annotated[
    bool, Option("--strict", help="Give no credit to predicted entities with ill-formed tags.")
]
Html = Annotated[
    str | None, Option(metavar="FILE", help="Also write a page with intervals and the errors.")
]


@reads_data
def score(
    gold: Gold,
    predicted: Annotated[
        str | None,
        Argument(
            metavar="PREDICTED",
            help="Predictions on the same text.  [default: GOLD's last column, with the gold tags "
            "before it]",
        ),
    ] = None,
    as_json: Json = False,
    strict: Strict = False,
    html: Html = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Score any tagger's predictions against gold labels."""
    from chaintag.evaluation.matching import pair_up
    from chaintag.formats import read_corpus, read_gold_and_predicted, read_predictions

    if gold == predicted == "-":
        raise UsageError("standard input can be read only once. Name a file for GOLD or PREDICTED")
    check_page(html, [gold, predicted], reading)
    # The two sides line up only while both are whole, so records are dropped after pairing.
    whole = replace(reading, skip_unlabelled=False)
    if predicted is None:
        truth, guesses = read_gold_and_predicted(gold, whole)
    else:
        corpus = read_corpus(gold, whole)
        truth, guesses = corpus.documents, read_predictions(predicted, whole, corpus)
    pairs = pair_up(truth, guesses, strict=strict)
    if reading.skip_unlabelled and (unlabelled := sum(not pair.gold for pair in pairs)):
        warn(f"{gold}: records without a span left out: {unlabelled:,}")
        pairs = [pair for pair in pairs if pair.gold]
    subject = gold if predicted is None else f"{predicted} against {gold}"
    report(pairs, subject, as_json=as_json, strict=strict, html=html)


def check_page(
    html: str | None, data: Sequence[str | None], reading: "ReadOptions", *others: str
) -> None:
    """Refuse a page that cannot be written, before any work is done."""
    if html == "-":
        raise UsageError("standard output is for the scores. Give --html the name of a file")
    protect_inputs(html, data, reading, *others)


def report(
    pairs: "Sequence[Pair]", subject: str, *, as_json: bool, strict: bool, html: str | None
) -> None:
    """Write the page if one is wanted, and print the scores."""
    from chaintag.evaluation.outcomes import ERRORS, confusion, outcomes
    from chaintag.evaluation.scores import score_pairs

    scores = score_pairs(pairs)
    if html is not None:
        from chaintag.reports.score_page import score_page

        write(score_page(pairs, subject=subject, strict=strict), html)
    if as_json:
        write([json.dumps(scores.to_dict()) + "\n"])
    else:
        show_scores(scores)
        kinds = confusion(outcome for pair in pairs for outcome in outcomes(pair)).kinds
        show("\nerrors: " + ", ".join(f"{kinds[kind]:,} {kind}" for kind in ERRORS))
    if scores.repairs:
        treatment = "given no credit" if strict else "repaired (--strict gives them no credit)"
        (note if as_json else show)(
            f"predicted entities with ill-formed tags, {treatment}: {scores.repairs:,}"
        )


def show_scores(scores: "Scores") -> None:
    """Print the table of scores by type, in percent."""
    show_table(
        ["type", "precision", "recall", "F1", "gold", "predicted", "correct"],
        [
            [label]
            + [f"{100 * fraction:.2f}" for fraction in (row.precision, row.recall, row.f1)]
            + [f"{count:,}" for count in (row.gold, row.predicted, row.correct)]
            for label, row in [*scores.types.items(), ("overall", scores)]
        ],
    )
