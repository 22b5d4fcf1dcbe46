"""An estimator's `tagger_`: the common methods of python-crfsuite's Tagger."""

from collections.abc import Iterable
from typing import Any

from chaintag.errors import UsageError
from chaintag.sklearn._encoding import token_list
from chaintag.sklearn._model import EstimatorModel, Label


class SequenceTagger:
    """A tagger that answers for the last sentence it was given, so threads cannot share one."""

    def __init__(self, model: EstimatorModel) -> None:
        self._model = model
        self._sentence: list[Any] | None = None
        self._marginals: list[dict[Label, float]] = []

    def labels(self) -> list[Label]:
        """Return the model's labels."""
        return list(self._model.labels)

    def set(self, xseq: Iterable[Any]) -> None:
        """Choose the sentence that the other methods answer for."""
        self._sentence, self._marginals = token_list(xseq, 1), []

    def tag(self, xseq: Iterable[Any] | None = None) -> list[Label]:
        """Return the best labels of `xseq`, or of the sentence that was last set."""
        if xseq is not None:
            self.set(xseq)
        return self._model.best([self._current()], None)[0]

    def probability(self, yseq: Iterable[Label]) -> float:
        """Return the probability of `yseq`, a labelling of the whole sentence."""
        return self._model.probability(self._current(), yseq)

    def marginal(self, y: Label, pos: int) -> float:
        """Return the probability of the label `y` at the token `pos`, counted from 0."""
        self._marginals = self._marginals or self._model.marginals([self._current()], None)[0]
        if not 0 <= pos < len(self._marginals):
            raise UsageError(f"the sentence has {len(self._marginals)} tokens, and no token {pos}")
        return self._marginals[pos][self._model.labels[self._model.number(y)]]

    def _current(self) -> list[Any]:
        if self._sentence is None:
            raise UsageError("there is no sentence yet. Call set(xseq) or tag(xseq) first")
        return self._sentence
