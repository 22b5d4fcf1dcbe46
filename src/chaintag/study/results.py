"""What a study returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from chaintag.study import analysis, conclusions
from chaintag.study.analysis import Row
from chaintag.study.plan import NAMES, RIVALS, Plan
from chaintag.study.run_result import RunResult, select


@dataclass(frozen=True)
class Results:
    """The contents of results.json, as attributes. Scores are fractions."""

    summary: dict[str, Row]
    recommended: str
    conclusions: dict[str, str] = field(repr=False)
    settings: Row = field(repr=False)
    data: Row = field(repr=False)
    by_epoch: dict[str, list[Row]] = field(repr=False)
    by_size: dict[str, list[Row]] = field(repr=False)
    last_doubling: dict[str, Row | None] = field(repr=False)
    time_ratio: float = field(repr=False)  # the CRF's training time over the SSVM's
    variants: list[Row] = field(repr=False)
    gap: Row = field(repr=False)  # the CRF's F1 less the SSVM's
    search: dict[str, Row] = field(repr=False)
    runs: list[Row] = field(repr=False)
    commands: dict[str, str] = field(repr=False, default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the object that results.json holds."""
        return asdict(self)


def results_of(finished: Sequence[RunResult], plan: Plan, data: Row) -> Results:
    summary = {learner: analysis.final_scores(finished, learner) for learner in NAMES}
    main = {learner: select(finished, learner, "main") for learner in RIVALS}
    sized = {learner: select(finished, learner, "main", "size") for learner in RIVALS}
    by_epoch = {learner: analysis.by_epoch(runs) for learner, runs in main.items()}
    doubling = {learner: analysis.last_doubling(runs) for learner, runs in sized.items()}
    variants = analysis.variants(select(finished, "ssvm", "main", "variant"))
    gap = analysis.difference(main["crf"], main["ssvm"])
    ratio = summary["crf"]["train_seconds"] / summary["ssvm"]["train_seconds"]
    search = {
        learner: analysis.grid(select(finished, learner, "search"), plan.recipe(learner))
        for learner in (RIVALS if plan.search else ())
    }
    recommended, reason = conclusions.choice(summary, gap, variants)
    said = {
        "learner": reason,
        "certainty": conclusions.certainty(gap, data["dev_unit"]),
        "more_data": conclusions.more_data(recommended, doubling[recommended]),
        "epochs": conclusions.convergence(by_epoch),
        "sizes": conclusions.growth(doubling),
        "final": conclusions.final(summary),
        "time": conclusions.speed(summary, ratio),
        "variance": conclusions.remedies(variants, plan.runs),
        "gap": conclusions.gap_size(gap),
    }
    return Results(
        summary=summary,
        recommended=recommended,
        conclusions=said | ({"search": conclusions.tuning(search)} if search else {}),
        settings=asdict(plan),
        data=data,
        by_epoch=by_epoch,
        by_size={learner: analysis.by_size(runs) for learner, runs in sized.items()},
        last_doubling=doubling,
        time_ratio=ratio,
        variants=variants,
        gap=gap,
        search=search,
        runs=[result.to_dict() for result in finished],
    )
