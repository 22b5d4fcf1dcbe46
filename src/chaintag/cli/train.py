"""chaintag train."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from chaintag.cli.console import note, progress_bar, show, show_table
from chaintag.cli.options import Preset, Seed, Threads, reads_data
from chaintag.cli.outputs import protect_inputs

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions

_DEV_SCORES = {
    "without a teacher": "dev_f1_without_teacher",
    "teacher": "teacher_dev_f1",
    "student": "dev_f1",
}


@reads_data
def train(
    data: Annotated[
        list[str] | None, Argument(metavar="[LABELLED]...", help="Labelled files or folders.")
    ] = None,
    *,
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
        list[str] | None,
        Option(metavar="NAME=FILE", help="A gazetteer, a name a line. Repeatable."),
    ] = None,
    pattern: Annotated[
        list[str] | None, Option(metavar="NAME=REGEX", help="Matches as evidence. Repeatable.")
    ] = None,
    feature: Annotated[
        list[str] | None, Option(metavar="TEMPLATE", help="Such as lower[-2]. Repeatable.")
    ] = None,
    vectors: Annotated[
        str | None, Option(metavar="SOURCE", help="A word vector file, or a Hugging Face model.")
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME_OR_FOLDER", help="A transformer to use, frozen.")
    ] = None,
    unlabelled: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Raw text for the teacher. Repeatable.")
    ] = None,
    teacher: Annotated[
        str | None,
        Option(metavar="MODEL_OR_NAME", help="A model file or a transformer, to label that text."),
    ] = None,
    silver: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Labels that another system made. Repeatable."),
    ] = None,
    max_tokens: Annotated[
        int | None, Option(min=1, metavar="N", help="The most unlabelled tokens to read.")
    ] = None,
    rule: Annotated[
        list[str] | None,
        Option(
            metavar="TYPE=SOURCE",
            help="Always wins: a file of terms, re:REGEX, or builtin:email, url, ip, phone, card "
            "or iban. Repeatable.",
        ),
    ] = None,
    tokens: Annotated[
        Literal["words", "whitespace", "characters"] | None,
        Option(help="How raw text is split.  [default: as the data shows]"),
    ] = None,
    sentences: Annotated[
        Literal["auto", "lines", "none"] | None,
        Option(help="Where its sentences end.  [default: as the data shows]"),
    ] = None,
    abbreviations: Annotated[
        str | None, Option(metavar="FILE", help="Words that keep their full stop, one a line.")
    ] = None,
    min_documents: Annotated[
        int, Option(min=1, metavar="K", help="Store no word that fewer documents hold.")
    ] = 1,
    reading: "ReadOptions",
) -> None:
    """Train a tagger. Options left out take the preset's values."""
    lists = [given.partition("=")[2] for given in [*(lexicon or []), *(rule or [])]]
    inputs = [*(data or []), dev, *(unlabelled or []), *(silver or [])]
    protect_inputs(output, inputs, reading, init, teacher, vectors, abbreviations, *lists)

    from chaintag.training import train as training

    with progress_bar("Training") as progress:
        tagger = training.train(
            data or None,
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
            unlabelled=unlabelled or None,
            teacher=teacher,
            silver=silver or None,
            max_tokens=max_tokens,
            pattern=pattern,
            feature=feature,
            rule=rule,
            tokens=tokens,
            sentences=sentences,
            abbreviations=abbreviations,
            min_documents=min_documents,
            progress=progress,
            **asdict(reading),
        )
    tagger.save(output)
    if estimate := tagger.training.get("cross_validation"):
        low, high = (100 * end for end in estimate["interval"])
        f1 = 100 * estimate["f1"]
        show(f"Cross-validated F1 {f1:.2f} (95% interval {low:.2f} to {high:.2f}; {folds} folds)")
    if dev and (teacher or silver):
        scores = [(name, tagger.training.get(key)) for name, key in _DEV_SCORES.items()]
        rows = [[name, f"{100 * f1:.2f}"] for name, f1 in scores if f1 is not None]
        show_table(["model", "dev F1"], rows)
    note(f"Saved {output}")
