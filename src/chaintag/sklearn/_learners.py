"""The two estimators. Their fields are their parameters, and None is the algorithm's default."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self

from chaintag.sklearn._algorithms import Algorithm, MaxMargin
from chaintag.sklearn._crfsuite import is_crfsuite, read_crfsuite
from chaintag.sklearn._estimator import Estimator
from chaintag.sklearn._model import EstimatorModel
from chaintag.sklearn._parameters import configured, crf_algorithm
from chaintag.util.files import StrPath, check_output


@dataclass(repr=False, eq=False)
class CRF(Estimator):
    """A linear-chain CRF with the parameters, methods and attributes of sklearn-crfsuite's.

    `algorithm` is "lbfgs" (the default), "l2sgd" or "ap". The first two minimise the negative
    log-likelihood plus c2 |w|², and "lbfgs" adds c1 |w|. Beyond sklearn-crfsuite's parameters:

    constraints: allow only tags that are well-formed in BIO or BIOES.
    warm_start: let `fit` go on from the last model, with any new features and labels.
    random_state: the order of sentences for "l2sgd" and "ap".
    n_jobs: threads for "lbfgs", all cores by default. Their number never changes the weights.
    """

    __module__ = "chaintag.sklearn"  # the name that pickles keep

    algorithm: str | None = None
    _: KW_ONLY
    c1: float | None = None
    num_memories: int | None = None
    epsilon: float | None = None
    period: int | None = None
    delta: float | None = None
    max_linesearch: int | None = None
    calibration_eta: float | None = None
    calibration_rate: float | None = None
    calibration_samples: int | None = None
    calibration_max_trials: int | None = None
    model_filename: StrPath | None = None
    keep_tempfiles: bool = False  # there are none to keep

    # Taken so that `fit` can refuse them by name, with what to use instead.
    linesearch: str | None = None
    calibration_candidates: int | None = None
    pa_type: int | None = None
    c: float | None = None
    error_sensitive: bool | None = None
    averaging: bool | None = None
    variance: float | None = None
    gamma: float | None = None
    trainer_cls: Any = None

    @classmethod
    def from_crfsuite(cls, path: StrPath) -> Self:
        """A fitted estimator from a model file of CRFsuite or python-crfsuite."""
        estimator = cls()
        estimator._model = read_crfsuite(path)
        return estimator

    def _algorithm(self) -> Algorithm:
        if self.model_filename is not None:
            check_output(self.model_filename)
        return crf_algorithm(self.__dict__)

    def _keep(self) -> None:
        if self.model_filename is not None:
            self.save(self.model_filename)

    def _found_model(self) -> EstimatorModel | None:
        path = self.model_filename
        if self._model is None and path is not None and Path(path).exists():
            self._model = read_crfsuite(path) if is_crfsuite(path) else CRF.load(path)._model
        return self._model


@dataclass(kw_only=True, repr=False, eq=False)
class StructuredSVM(Estimator):
    """A linear-chain structured SVM, with the input, methods and attributes of CRF.

    It makes `max_iterations` passes of AdaGrad from `step`, with weight decay `c2`, and averages
    the weights. Its marginals rank labels, but are not calibrated probabilities.
    """

    __module__ = "chaintag.sklearn"

    step: float | None = None

    def _algorithm(self) -> Algorithm:
        return configured(MaxMargin, self.__dict__)
