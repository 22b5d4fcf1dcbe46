"""chaintag evaluate."""

from typing import TYPE_CHECKING

from chaintag.cli.options import MinConfidence, ModelFile, MovedEncoder, Threads, reads_data
from chaintag.cli.score import Gold, Html, Json, Strict, check_page, report

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions


@reads_data
def evaluate(
    model: ModelFile,
    gold: Gold,
    as_json: Json = False,
    strict: Strict = False,
    html: Html = None,
    min_confidence: MinConfidence = 0,
    threads: Threads = None,
    encoder: MovedEncoder = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Tag labelled data with a model, and score the result."""
    from chaintag.jobs.evaluation import tag_and_pair
    from chaintag.tagger import load

    check_page(html, [gold], reading, model)
    tagger = load(model, encoder=encoder)
    pairs = tag_and_pair(tagger, gold, reading, strict, threads, min_confidence)
    report(pairs, f"{model} on {gold}", as_json=as_json, strict=strict, html=html)
