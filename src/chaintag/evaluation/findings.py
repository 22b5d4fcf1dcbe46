"""All that a terminal or a page shows of one evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from chaintag.evaluation.difference import Change, changes
from chaintag.evaluation.matching import Pair
from chaintag.evaluation.outcomes import Outcome, outcomes
from chaintag.evaluation.scores import Scores, all_scores

_VERDICTS = {
    "better": "The new model is better, beyond chance.",
    "worse": "The new model is worse, beyond chance.",
    "neither": "The difference could be chance.",
}


@dataclass(frozen=True)
class Findings:
    """The predictions beside the gold, and those of an old model if one is compared."""

    pairs: Sequence[Pair]
    subject: str  # what was scored
    strict: bool = False
    recall_bias: float = 0
    curve: Mapping[float, Scores] = field(default_factory=dict)  # by recall bias
    old_name: str = ""
    old_pairs: Sequence[Pair] | None = None
    digests: Sequence[str | None] = ()  # of the two models' training data
    trained_on_gold: Sequence[str] = ()  # the names of the models that were
    options: Sequence[str] = ()  # those that shape the scores, as on a command line
    warnings: Sequence[str] = ()

    @cached_property
    def scores(self) -> Scores:
        return all_scores(self.pairs, self.old_pairs)

    @cached_property
    def outcomes(self) -> list[list[Outcome]]:
        """The outcomes of each document's entities."""
        return list(map(outcomes, self.pairs))

    @cached_property
    def changes(self) -> list[Change]:
        return [] if self.old_pairs is None else list(changes(self.pairs, self.old_pairs))

    @property
    def verdict(self) -> str:
        """The comparison with the old model, in words."""
        against = self.scores.against
        if names := self.trained_on_gold:
            subject = f"{' and '.join(names)} {'were' if len(names) > 1 else 'was'}"
            return f"This does not show which model is better: {subject} trained on the test data."
        if against is None or against.interval is None:
            return "One sentence is too little to tell the models apart."
        if len(self.digests) < 2 or None in self.digests:
            return _VERDICTS[against.verdict]
        data = "the same" if len(set(self.digests)) == 1 else "different"
        return f"{_VERDICTS[against.verdict]} The two were trained on {data} data."
