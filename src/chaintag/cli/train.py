"""chaintag train."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from chaintag.cli.console import note, progress_bar, show
from chaintag.cli.options import Preset, Seed, Threads, reads_data
from chaintag.cli.outputs import protect_inputs

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions


@reads_data
def train(
    data: Annotated[list[str], Argument(metavar="TRAIN...", help="Labelled files or folders.")],
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    dev: Annotated[
        str | None, Option(metavar="FILE", help="Data to choose the epoch and calibrate on.")
    ] = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="K", help="First estimate F1 by cross-validation.")
    ] = None,
    learner: Annotated[Literal["crf", "ssvm", "hmm"] | None, Option(help="[default: crf]")] = None,
    preset: Preset = None,
    optimizer: Annotated[Literal["sgd", "adagrad", "lbfgs"] | None, Option()] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Passes over the data.")] = None,
    step: Annotated[float | None, Option(metavar="X", help="The step size.")] = None,
    l2: Annotated[float | None, Option(metavar="X", help="L2 regularisation.")] = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Sentences a step.")] = None,
    average: Annotated[bool | None, Option(help="Average the epochs' weights.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    init: Annotated[str | None, Option(metavar="MODEL", help="A model to train further.")] = None,
    use_columns: Annotated[
        str | None, Option(metavar="NAMES", help="Other columns to learn from, such as pos.")
    ] = None,
    lexicon: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="A gazetteer: names, one a line.")
    ] = None,
    vectors: Annotated[
        str | None, Option(metavar="SOURCE", help="A word vector file, or a Hugging Face model.")
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME_OR_FOLDER", help="A transformer to use, frozen.")
    ] = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Train a tagger. Options left out take the preset's values."""
    lexicons = [given.partition("=")[2] for given in lexicon or []]
    protect_inputs(output, [*data, dev], reading, init, vectors, *lexicons)

    from chaintag.training import train as training

    with progress_bar("Training") as progress:
        tagger = training.train(
            data,
            dev=dev,
            folds=folds,
            learner=learner,
            preset=preset,
            optimizer=optimizer,
            epochs=epochs,
            step=step,
            l2=l2,
            batch_size=batch_size,
            average=average,
            seed=seed,
            threads=threads,
            init=init,
            use_columns=use_columns,
            lexicon=lexicon,
            vectors=vectors,
            encoder=encoder,
            progress=progress,
            **asdict(reading),
        )
    tagger.save(output)
    if estimate := tagger.training.get("cross_validation"):
        low, high = (100 * end for end in estimate["interval"])
        f1 = 100 * estimate["f1"]
        show(f"Cross-validated F1 {f1:.2f} (95% interval {low:.2f} to {high:.2f}; {folds} folds)")
    note(f"Saved {output}")
