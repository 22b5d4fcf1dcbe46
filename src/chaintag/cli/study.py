"""chaintag study."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from click import IntRange, argument, command, option

from chaintag.cli.console import note, progress_bar, show, show_table
from chaintag.cli.options import preset_option, reads_data, seed_option, threads_option

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions
    from chaintag.study import Results


@command()
@argument("train", help="A labelled file or folder.")
@argument("dev", required=False, metavar="[DEV]", help="Data to score on; else a fifth of TRAIN.")
@option("-o", "--output", required=True, metavar="DIR", help="The folder to write, or to resume.")
@preset_option
@option("--runs", type=IntRange(min=1), default=5, metavar="N", help="Seeds for each setting.")
@option(
    "--epochs",
    type=IntRange(min=1),
    metavar="N",
    help="Passes over the data.  [default: the preset's]",
)
@option("--search", is_flag=True, help="First choose the step size and L2 on the dev data.")
@seed_option
@threads_option
@option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to send the runs to.")
@reads_data
def study(
    train: str,
    dev: str | None,
    output: str,
    preset: str | None,
    runs: int,
    epochs: int | None,
    search: bool,
    seed: int,
    threads: int | None,
    scheduler: str | None,
    reading: "ReadOptions",
) -> None:
    """Compare the CRF with the structured SVM on your data, and write a report."""
    from chaintag.jobs.comparison import compare

    with progress_bar("Studying") as progress:
        results = compare(
            train,
            dev,
            output=output,
            preset=preset or "default",
            runs=runs,
            epochs=epochs,
            search=search,
            seed=seed,
            threads=threads,
            scheduler=scheduler,
            progress=progress,
            **asdict(reading),
        )
    show_results(results)
    show()
    show(results.commands[results.recommended])
    note(f"Saved {Path(output) / 'report.html'}")


def show_results(results: "Results") -> None:
    """Print the final scores, and the answers to the study's three questions."""
    rows = [
        [
            learner,
            f"{100 * row['f1_mean']:.2f}",
            "-" if row["f1_std"] is None else f"{100 * row['f1_std']:.2f}",
            f"{row['train_seconds']:.3f}",
        ]
        for learner, row in results.summary.items()
    ]
    show_table(["learner", "F1", "deviation", "seconds"], rows)
    show()
    said = results.conclusions
    if results.search:
        show(said["search"])
    show(f"Which learner? {said['learner']}")
    show(f"How sure is that? {said['certainty']}")
    show(f"Would more labelled data help? {said['more_data']}")
