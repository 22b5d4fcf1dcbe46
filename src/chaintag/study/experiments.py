"""Carrying out a plan: the search, the scored runs in parallel, then the timed runs alone."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace

from chaintag.study.analysis import grid
from chaintag.study.journal import Journal
from chaintag.study.material import Material
from chaintag.study.plan import RIVALS, Plan, Run
from chaintag.study.results import Results, results_of
from chaintag.study.run_result import RunResult, select
from chaintag.study.runs import perform
from chaintag.util.progress import Progress

_log = logging.getLogger("chaintag")


def conduct(
    material: Material,
    plan: Plan,
    journal: Journal,
    executor: Executor,
    shared: Callable[[], Material],
    progress: Progress,
) -> Results:
    """Make the runs that the journal lacks. `shared` gives the material to the executor's tasks."""
    size, chosen = len(material.sentences), {name: plan.recipe(name) for name in RIVALS}
    searches = plan.search_runs(size)
    total = len(searches + plan.parallel_runs(chosen, size) + plan.timed_runs(chosen, size))
    bench = _Bench(material, journal, executor, shared, progress, total)

    finished = bench.in_parallel(searches, "Searching") if searches else []
    for learner in RIVALS if searches else ():
        best = grid(select(finished, learner, "search"), chosen[learner])["best"]
        chosen[learner] = replace(chosen[learner], step=best["step"], l2=best["l2"])
    finished += bench.in_parallel(plan.parallel_runs(chosen, size), "Comparing")
    finished += bench.alone(plan.timed_runs(chosen, size), "Timing")
    return results_of(finished, plan, material.description())


@dataclass
class _Bench:
    material: Material
    journal: Journal
    executor: Executor
    shared: Callable[[], Material]
    progress: Progress
    total: int
    done: int = 0

    def in_parallel(self, runs: Sequence[Run], title: str) -> list[RunResult]:
        missing = [run for run in runs if run not in self.journal]
        self._begin(title, len(runs), len(missing))
        futures = {}
        try:
            for run in missing:
                futures[self.executor.submit(perform, self.shared, run)] = run
            for future in as_completed(futures):
                self.journal.add(futures[future], future.result())
                self._advance(1)
        except BaseException:
            self.material.is_abandoned = True
            for future in futures:
                future.cancel()
            raise
        return [self.journal[run] for run in runs]

    def alone(self, runs: Sequence[Run], title: str) -> list[RunResult]:
        """Run in this thread. If any is missing, repeat all: only one sitting's times compare."""
        missing = [] if all(run in self.journal for run in runs) else runs
        self._begin(title, len(runs), len(missing))
        finished = []
        for run in missing:
            finished.append(perform(lambda: self.material, run))
            self._advance(1)
        for run, result in zip(missing, finished, strict=True):
            self.journal.add(run, result)
        return [self.journal[run] for run in runs]

    def _begin(self, title: str, runs: int, missing: int) -> None:
        resumed = f", {runs - missing} of them finished earlier" if missing < runs else ""
        _log.info(f"{title}: {runs} runs{resumed}")
        self._advance(runs - missing)

    def _advance(self, runs: int) -> None:
        self.done += runs
        self.progress(self.done / self.total)
