"""A model's predictions on labelled data, beside the labels: the work of `chaintag evaluate`."""

from chaintag.evaluation.matching import Pair, pair_up
from chaintag.formats import ReadOptions, read_corpus
from chaintag.tagger.tagger import Tagger, decoder_of


def tag_and_pair(
    tagger: Tagger,
    gold: str,
    reading: ReadOptions,
    strict: bool,
    threads: int | None,
    min_confidence: float,
) -> list[Pair]:
    truth = read_corpus(gold, reading).documents
    predicted = decoder_of(tagger).predictions_for(truth, threads, min_confidence)
    return pair_up(truth, predicted, strict=strict)
