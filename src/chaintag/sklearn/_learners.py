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

    A parameter that is None takes its algorithm's default, which is given here in brackets. `fit`
    refuses one that the algorithm does not take, and those of "pa" and "arow".

    Args:
        algorithm: "lbfgs" (the default) or "l2sgd", which minimise the negative log-likelihood plus
            the penalties; or "ap", the averaged perceptron.
        c1: The weight of the L1 penalty |w|, for "lbfgs" (0).
        c2: The weight of the L2 penalty |w|², for "lbfgs" and "l2sgd" (1).
        max_iterations: The most iterations ("lbfgs": until it converges; "l2sgd": 1000; "ap": 100).
        min_freq: How often an attribute must occur with a label to get a weight (0).
        all_possible_states: Whether attributes also get weights for labels that they never occur
            with.
        all_possible_transitions: Whether pairs of labels that never occur also get weights.
        num_memories: How many past steps "lbfgs" keeps.
        max_linesearch: How often "lbfgs" may backtrack in one iteration.
        epsilon: Stop when the gradient ("lbfgs") or the error rate ("ap") is this small.
        period, delta: Stop when the loss has fallen by less than the share `delta` in `period`
            iterations, for "lbfgs" and "l2sgd".
        calibration_eta: The first step size that "l2sgd" tries (0.1).
        calibration_rate: The factor from one step size that it tries to the next (2).
        calibration_samples: How many sentences it tries them on (1000).
        calibration_max_trials: The most step sizes that it tries (20).
        model_filename: A file that `fit` writes, and that an unfitted estimator reads.
        keep_tempfiles: This is ignored, since there are no temporary files.
        verbose: Whether to print a line for each iteration.
        constraints: Whether to allow only tags that are well-formed in BIO or BIOES.
        warm_start: Whether `fit` goes on from the last model, with any new features and labels.
        random_state: The seed for the order of sentences, for "l2sgd" and "ap".
        n_jobs: The threads for "lbfgs" (all cores). Their number never changes the weights.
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
        """Return a fitted estimator from the model file that CRFsuite wrote to `path`."""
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

    It trains by AdaGrad and averages the weights. It takes no unknown labels. Its marginals rank
    labels, but are not calibrated probabilities.

    Args:
        max_iterations: The number of passes over the data (15).
        step: AdaGrad's step size (0.3).
        c2: The weight decay (0).
        min_freq, all_possible_states, all_possible_transitions: Which weights exist, as in CRF.
        constraints, warm_start, random_state, verbose: These are as in CRF.
        n_jobs: This has no effect on training, which takes one step after another.
    """

    __module__ = "chaintag.sklearn"

    step: float | None = None

    def _algorithm(self) -> Algorithm:
        return configured(MaxMargin, self.__dict__)
