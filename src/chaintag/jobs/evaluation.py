"""A model's predictions on labelled data, beside the labels: the work of `chaintag evaluate`."""

from dataclasses import dataclass

from chaintag.document import Document
from chaintag.evaluation.matching import Pair
from chaintag.evaluation.scores import Scores, all_scores
from chaintag.tagger.scoring import pairs_for
from chaintag.tagger.tagger import Tagger, decoder_of

_BIASES = (-4, -2, -1, 0, 1, 2, 3, 4, 6)


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Gold data, and the flags that every model is run on it with."""

    gold: list[Document]
    strict: bool
    threads: int | None
    min_confidence: float
    types: tuple[str, ...] | None = None

    def pairs(self, tagger: Tagger, recall_bias: float) -> list[Pair]:
        options = self.threads, self.min_confidence, recall_bias, self.types
        return pairs_for(decoder_of(tagger), self.gold, *options, strict=self.strict)

    def curve(self, tagger: Tagger, recall_bias: float) -> dict[float, Scores]:
        """The scores at this recall bias and at a range of others."""
        biases = sorted({*_BIASES, recall_bias})
        return {bias: all_scores(self.pairs(tagger, bias)) for bias in biases}

    def was_learned_by(self, tagger: Tagger) -> bool:
        """Return whether a model was trained on exactly the gold data."""
        training = tagger.training
        if training.get("entities") != sum(len(document.entities) for document in self.gold):
            return False  # which spares the digest's time
        from chaintag.training.data.digest import data_digest

        return bool(training.get("data_sha256") == data_digest(self.gold))
