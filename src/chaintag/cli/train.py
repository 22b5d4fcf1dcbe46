"""chaintag train."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from click import Choice, IntRange, argument, command, option

from chaintag.cli.console import note, progress_bar, show, show_table
from chaintag.cli.help import GroupedCommand
from chaintag.cli.models import files_of, teacher_model_option, type_option
from chaintag.cli.options import (
    preset_option,
    reads_data,
    rule_option,
    seed_option,
    threads_option,
    typed_text,
)
from chaintag.cli.outputs import protect_inputs

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions

_DEV_SCORES = {
    "without a teacher": "dev_f1_without_teacher",
    "teacher": "teacher_dev_f1",
    "student": "dev_f1",
}


@command(cls=GroupedCommand)
@argument("data", nargs=-1, metavar="[LABELLED]...", help="Labelled files or folders.")
@option("-o", "--output", required=True, metavar="MODEL", help="The file to write.")
@option("--dev", metavar="FILE", help="Data to choose the epoch and calibrate on.")
@option("--folds", type=IntRange(min=2), metavar="K", help="First estimate F1 by cross-validation.")
@option("--learner", type=Choice(["crf", "ssvm", "hmm"]), help="[default: crf]")
@preset_option
@option("--optimizer", type=Choice(["sgd", "adagrad", "lbfgs"]))
@option("--epochs", type=int, metavar="N", help="Passes over the data.")
@option("--step", type=float, metavar="X", help="The step size.")
@option("--l2", type=float, metavar="X", help="L2 regularisation.")
@option("--batch-size", type=int, metavar="N", help="Sentences a step.")
@option("--average/--no-average", default=None, help="Average the epochs' weights.")
@seed_option
@threads_option
@option("--init", metavar="MODEL", help="A model to train further.")
@option("--use-columns", metavar="NAMES", help="Other columns to learn from, such as pos.")
@option(
    "--lexicon", multiple=True, metavar="NAME=FILE", help="A gazetteer, a name a line. Repeatable."
)
@option("--pattern", multiple=True, metavar="NAME=REGEX", help="Matches as evidence. Repeatable.")
@option("--feature", multiple=True, metavar="TEMPLATE", help="Such as lower[-2]. Repeatable.")
@option("--vectors", metavar="SOURCE", help="A word vector file, or a Hugging Face model.")
@option("--encoder", metavar="NAME_OR_FOLDER", help="A transformer to use, frozen.")
@option("--unlabelled", multiple=True, metavar="TEXT", help="Raw text for the teacher. Repeatable.")
@option("--lines", is_flag=True, help="Each line of that text is a document.")
@option(
    "--teacher",
    metavar="TEACHER",
    help="What labels it: a chat model's URL, a transformer, FILE.py:FUNCTION or a model file.",
)
@teacher_model_option
@type_option
@option(
    "--silver", multiple=True, metavar="FILE", help="Labels that another system made. Repeatable."
)
@option(
    "--max-tokens", type=IntRange(min=1), metavar="N", help="The most unlabelled tokens to read."
)
@option(
    "--budget",
    type=IntRange(min=1),
    metavar="N",
    help="The teacher labels at most N tokens, those that the student is least sure of.  "
    "[default: 50,000 for a chat model]",
)
@rule_option
@option(
    "--tokens",
    type=Choice(["words", "whitespace", "characters"]),
    help="How raw text is split.  [default: as the data shows]",
)
@option(
    "--sentences",
    type=Choice(["auto", "lines", "none"]),
    help="Where its sentences end.  [default: as the data shows]",
)
@option("--abbreviations", metavar="FILE", help="Words that keep their full stop, one a line.")
@option(
    "--min-documents",
    type=IntRange(min=1),
    default=1,
    metavar="K",
    help="Store no word that fewer documents hold.",
)
@option(
    "--description",
    metavar="TEXT",
    callback=typed_text,
    help="Stored in the model, for inspect to show.",
)
@reads_data
def train(data: tuple[str, ...], output: str, reading: "ReadOptions", **options: Any) -> None:
    """Train a tagger. Options left out take the preset's values."""
    lists = [given.partition("=")[2] for given in options["lexicon"] + options["rule"]]
    inputs = [*data, options["dev"], *options["unlabelled"], *options["silver"]]
    others = [options[name] for name in ("init", "encoder", "vectors", "abbreviations")]
    protect_inputs(output, inputs, reading, *others, *files_of(options["teacher"]), *lists)

    from chaintag.training import train as training

    keywords = {name: value for name, value in options.items() if value != ()}
    with progress_bar("Training") as progress:
        tagger = training.train(data or None, progress=progress, **keywords, **asdict(reading))
    tagger.save(output)
    if estimate := tagger.training.get("cross_validation"):
        low, high = (100 * end for end in estimate["interval"])
        f1 = 100 * estimate["f1"]
        folds = options["folds"]
        show(f"Cross-validated F1 {f1:.2f} (95% interval {low:.2f} to {high:.2f}; {folds} folds)")
        if "outer_f1" in estimate:
            outer, inner = (100 * estimate[key] for key in ("outer_f1", "inner_f1"))
            show(f"Of the outer entities {outer:.2f}, and of the inner ones {inner:.2f}")
    if options["dev"] and (options["teacher"] or options["silver"]):
        scores = {name: tagger.training.get(key) for name, key in _DEV_SCORES.items()}
        title = "dev F1"
        if "dev_outer_f1" in tagger.training:  # the level that a teacher teaches
            scores["student"], title = tagger.training["dev_outer_f1"], "outer dev F1"
        rows = [[name, f"{100 * f1:.2f}"] for name, f1 in scores.items() if f1 is not None]
        show_table(["model", title], rows)
    note(f"Saved {output}")
