"""chaintag evaluate."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from chaintag.cli.options import MinConfidence, Threads, reads_data
from chaintag.cli.score import Gold, Html, Json, Strict, check_page, report

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions


@reads_data
def evaluate(
    model: Annotated[str, Argument(metavar="MODEL", help="A file that train wrote.")],
    gold: Gold,
    as_json: Json = False,
    strict: Strict = False,
    html: Html = None,
    min_confidence: MinConfidence = 0,
    threads: Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Tag labelled data with a model, and score the result."""
    from chaintag.formats import read_corpus
    from chaintag.tagger import load

    check_page(html, [model, gold])
    tagger = load(model)
    truth = read_corpus(gold, reading).documents
    guesses = tagger.predictions_for(truth, threads=threads, min_confidence=min_confidence)
    report(truth, guesses, f"{model} on {gold}", as_json=as_json, strict=strict, html=html)
