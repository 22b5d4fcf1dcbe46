"""What both estimators share: everything but their algorithms' parameters."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from chaintag.core.arrays import Floats
from chaintag.core.storage import Record, opened
from chaintag.errors import DataError, UsageError
from chaintag.learning.problem import Epoch
from chaintag.sklearn._algorithms import Algorithm
from chaintag.sklearn._encoding import Vocabulary
from chaintag.sklearn._examples import LabelledSentences, continued, with_chosen_weights
from chaintag.sklearn._log import TrainingLog
from chaintag.sklearn._model import KIND, EstimatorModel, Label, TagSequence
from chaintag.sklearn._parameters import flag, number, seed_of, threads_of
from chaintag.sklearn._tagger import SequenceTagger
from chaintag.sklearn.metrics import flat_accuracy_score
from chaintag.util.files import StrPath

Sentence = Iterable[Any]
Sentences = Iterable[Iterable[Any]]


class _NotFitted(NotFittedError, UsageError):  # type: ignore[misc]
    pass


def _learned(describe: Any) -> Any:
    """Make a property that is None until there is a model, as in sklearn-crfsuite."""
    return property(wraps(describe)(lambda self: self._found_model() and describe(self)))


def _with_added(weights: Floats, epoch: Epoch) -> Epoch:
    return epoch._replace(weights=lambda: epoch.weights() + weights)


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    min_freq: float | None = None
    all_possible_states: bool | None = None
    all_possible_transitions: bool | None = None
    c2: float | None = None
    max_iterations: int | None = None
    constraints: bool = False
    warm_start: bool = False
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False

    # Until a fit. Without annotations, these are not parameters.
    training_log_ = None
    loss_history_ = None
    _model = None

    def _algorithm(self) -> Algorithm:
        raise NotImplementedError

    def _keep(self) -> None:
        """Do whatever a subclass needs with a model that has just been fitted."""

    def fit(
        self,
        X: Sentences,
        y: Sentences,
        X_dev: Sentences | None = None,
        y_dev: Sentences | None = None,
        *,
        sample_weight: Iterable[float] | None = None,
    ) -> Self:
        """Train the model, and return the estimator. Each argument is read only once.

        Args:
            X: The sentences. Each is a list of tokens, and a token is a dict of features or a list
                of strings.
            y: A list of labels for each sentence. A label of None is unknown.
            X_dev: Held-out sentences, which are scored into `training_log_` at each iteration.
            y_dev: The labels of those sentences.
            sample_weight: A weight for each sentence. A weight of 2 counts as two copies.
        """
        if (X_dev is None) != (y_dev is None):
            raise UsageError("pass both X_dev and y_dev, or neither")
        algorithm, constrained = self._algorithm(), flag("constraints", self.constraints)
        threads, seed = threads_of(self.n_jobs), seed_of(self.random_state)
        choice = (
            number("min_freq", self.min_freq or 0),
            flag("all_possible_states", self.all_possible_states),
            flag("all_possible_transitions", self.all_possible_transitions),
        )
        earlier = self._found_model() if flag("warm_start", self.warm_start) else None

        known = earlier.vocabulary if earlier else Vocabulary([], {}, grows=False)
        names = Vocabulary(known.attributes, known.vectors, grows=True)
        weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
        examples = LabelledSentences(names, earlier.labels if earlier else [], X=X, y=y, **weighted)
        if not (algorithm.learns_from_unknown or examples.is_known.all()):
            raise DataError(
                "some labels are None, and only a CRF's likelihood can sum over unknown labels",
                "Use CRF with algorithm='lbfgs' or 'l2sgd'",
            )
        labels, dev = examples.labels, None
        if X_dev is not None:
            closed = Vocabulary(names.attributes, names.vectors, grows=False)
            dev = LabelledSentences(closed, labels, X_dev=X_dev, y_dev=y_dev)

        problem = with_chosen_weights(examples.problem(constrained), *choice)
        del examples  # whose arrays are larger than the problem's
        problem, unused = continued(problem, earlier) if earlier else (problem, None)
        epochs = algorithm.run(problem, threads, seed)
        if unused is not None:
            epochs = map(partial(_with_added, unused), epochs)
        assert problem.trainable is not None
        log = TrainingLog(int(np.count_nonzero(problem.trainable)))
        weights = log.follow(epochs, problem.legal, dev, self.verbose)
        self._model = EstimatorModel.pruned(labels, names, weights, constrained)
        self.training_log_, self.loss_history_ = log, [entry["loss"] for entry in log.iterations]
        self._keep()
        return self

    def predict(self, X: Sentences, *, fixed: Sentences | None = None) -> NDArray[np.object_]:
        """Return the best labels of each sentence.

        Args:
            X: The sentences, as for `fit`.
            fixed: Labels to keep, shaped like y, with None where the model may choose.
        """
        return np.array(self._fitted().best(X, fixed), dtype=object)

    def predict_single(self, xseq: Sentence, *, fixed: Sentence | None = None) -> list[Label]:
        """Return the best labels of one sentence.

        Args:
            xseq: The features of each token.
            fixed: A label to keep for each token, or None where the model may choose.
        """
        return self._fitted().best([xseq], None if fixed is None else [fixed])[0]

    def predict_marginals(
        self, X: Sentences, *, fixed: Sentences | None = None
    ) -> NDArray[np.object_]:
        """Return a dict of the labels' probabilities for each token of each sentence.

        `X` and `fixed` are as for `predict`.
        """
        return np.array(self._fitted().marginals(X, fixed), dtype=object)

    def predict_marginals_single(
        self, xseq: Sentence, *, fixed: Sentence | None = None
    ) -> list[dict[Label, float]]:
        """Return a dict of the labels' probabilities for each token of one sentence.

        `xseq` and `fixed` are as for `predict_single`.
        """
        return self._fitted().marginals([xseq], None if fixed is None else [fixed])[0]

    def nbest(
        self, xseq: Sentence, n: int = 5, *, fixed: Sentence | None = None
    ) -> list[TagSequence]:
        """Return the `n` most probable labellings of one sentence, best first.

        Each has `tags`, `probability` and `log_probability`. `xseq` and `fixed` are as for
        `predict_single`.
        """
        if not hasattr(n, "__index__") or n < 1:
            raise UsageError(f"n is a whole number from 1 up, not {n!r}")
        return self._fitted().n_best(xseq, fixed, n)

    def score(self, X: Sentences, y: Sentences) -> float:
        """Return the share of the tokens in `X` whose predicted label is the one in `y`."""
        return flat_accuracy_score(y, self.predict(X))

    def save(self, path: StrPath) -> None:
        """Write the model and its parameters to `path`, in a format that holds no pickle."""
        self._record().save(path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Return the fitted estimator that `save` wrote to `path`."""
        with opened(path, KIND) as record:
            saved_by = record.settings["class"]
            if saved_by != cls._family():
                raise DataError(f"this file holds a {saved_by}", f"Use {saved_by}.load")
            estimator = cls(**record.settings["parameters"])
            estimator._model = EstimatorModel.from_record(record)
            estimator.loss_history_ = record.settings["losses"]
        return estimator

    @_learned
    def classes_(self) -> list[Label]:
        """The labels, in the order in which training met them."""
        return list(self._fitted().labels)

    @_learned
    def tagger_(self) -> Any:
        """An object with `tag`, `set`, `marginal`, `probability` and `labels`."""
        model = self._fitted()
        model.tagger = model.tagger or SequenceTagger(model)
        return model.tagger

    @_learned
    def attributes_(self) -> list[str]:
        """The attributes that have a weight other than zero."""
        return list(self._fitted().vocabulary.attributes)

    @_learned
    def num_attributes_(self) -> int:
        return len(self._fitted().vocabulary.attributes)

    @_learned
    def state_features_(self) -> dict[tuple[str, Label], float]:
        """The non-zero state weights, as {(attribute, label): weight}."""
        return self._fitted().state_weights

    @_learned
    def transition_features_(self) -> dict[tuple[Label, Label], float]:
        """The non-zero transition weights, as {(label, next label): weight}."""
        return self._fitted().transition_weights

    @_learned
    def vector_features_(self) -> dict[tuple[str, Label], Floats]:
        """The weights of vector features, as {(name, label): a weight for each dimension}."""
        return self._fitted().vector_weights

    @_learned
    def size_(self) -> int:
        """The size in bytes of the file that `save` writes."""
        return len(self._record().to_bytes())

    def __sklearn_is_fitted__(self) -> bool:
        return self._found_model() is not None

    def _found_model(self) -> EstimatorModel | None:
        return self._model

    def _fitted(self) -> EstimatorModel:
        if model := self._model or self._found_model():
            return model
        raise _NotFitted(f"this {type(self).__name__} is not fitted. Call fit or load first")

    @classmethod
    def _family(cls) -> str:
        """Return the name of chaintag's own class, even for a user's subclass."""
        return cls.__mro__[cls.__mro__.index(Estimator) - 1].__name__

    def _record(self) -> Record:
        record, parameters = self._fitted().to_record(), {}
        for name, value in self.get_params(deep=False).items():
            value = value.item() if isinstance(value, np.generic) else value
            if isinstance(value, str | int | float | None) and name != "model_filename":
                parameters[name] = value
        losses = self.loss_history_
        record.settings |= {"class": self._family(), "parameters": parameters, "losses": losses}
        return record
