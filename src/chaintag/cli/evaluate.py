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
    from chaintag.evaluation.matching import pair_up
    from chaintag.formats import read_corpus
    from chaintag.tagger.decoder import Decoder
    from chaintag.tagger.model import open_model

    check_page(html, [model, gold])
    decoder = Decoder(open_model(model, encoder=encoder))
    truth = read_corpus(gold, reading).documents
    guesses = decoder.predictions_for(truth, threads, min_confidence)
    pairs = pair_up(truth, guesses, strict=strict)
    report(pairs, f"{model} on {gold}", as_json=as_json, strict=strict, html=html)
