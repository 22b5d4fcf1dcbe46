"""A model's predictions on labelled data, beside the labels: the work of `chaintag evaluate`."""

from dataclasses import dataclass

from chaintag.document import Document
from chaintag.errors import warn
from chaintag.evaluation.matching import Pair, pair_up
from chaintag.evaluation.scores import Scores, all_scores
from chaintag.tagger.tagger import Tagger, decoder_of

_BIASES = (-4, -2, -1, 0, 1, 2, 3, 4, 6)


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Gold data, and the flags that every model is run on it with."""

    gold: list[Document]
    strict: bool
    threads: int | None
    min_confidence: float

    def pairs(self, tagger: Tagger, recall_bias: float) -> list[Pair]:
        predicted = decoder_of(tagger).predictions_for(
            self.gold, self.threads, self.min_confidence, recall_bias
        )
        return pair_up(self.gold, predicted, strict=self.strict)

    def curve(self, tagger: Tagger, recall_bias: float) -> dict[float, Scores]:
        """The scores at this recall bias and at a range of others."""
        biases = sorted({*_BIASES, recall_bias})
        return {bias: all_scores(self.pairs(tagger, bias)) for bias in biases}

    def warn_if_learned(self, tagger: Tagger, name: str) -> None:
        """Only a model with as many entities is worth the digest's time."""
        training = tagger.training
        if training.get("entities") == sum(len(document.entities) for document in self.gold):
            from chaintag.training.digest import data_digest

            if training.get("data_sha256") == data_digest(self.gold):
                warn(f"{name} was trained on this very data, which flatters it. Use held-out data")
