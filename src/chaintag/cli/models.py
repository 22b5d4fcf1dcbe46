"""The model or teacher that a command runs: its flags, and opening it."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from click import IntRange, argument, get_current_context, option

from chaintag.errors import UsageError

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions
    from chaintag.tagger import Tagger

_NOT_FOR_TEACHERS = (
    *("min_confidence", "recall_bias", "least_confident", "marginals", "nbest"),
    "scheduler",
)

model_or_teacher_argument = argument(
    "model",
    help="en, the ready-made English model; a file that train wrote; or a teacher: "
    "a chat model's URL, FILE.py:FUNCTION or a Hugging Face classifier.",
)
teacher_model_option = option(
    "--teacher-model", metavar="NAME", help="The chat model to ask at the teacher's URL."
)
type_option = option(
    "--type",
    multiple=True,
    metavar="NAME=MEANING",
    help="A type for the chat model to find, and what it means. Repeatable.",
)


def teacher_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of a teacher in its model's place."""
    budget_option = option(
        "--budget",
        type=IntRange(min=1),
        metavar="N",
        help="Stop before a teacher gets more tokens.  [default: 50,000 for a chat model]",
    )
    return teacher_model_option(type_option(budget_option(command)))


def files_of(name: str | None) -> list[str]:
    """Return the paths that a model's or a teacher's name may stand for."""
    return [name, name.rpartition(":")[0]] if name else []


def open_tagger(
    name: str,
    reading: "ReadOptions",
    *,
    encoder: str | None,
    expected_types: Iterable[str],
    must_answer: bool = False,
) -> "Tagger":
    """Open a model or a teacher, as the running command's flags say."""
    from chaintag.tagger import load
    from chaintag.tagger.model import source_kind

    context = get_current_context()
    flags, kind = context.params, source_kind(name)
    kinds = {source_kind(flags.get(key) or "") for key in ("model", "against")}
    if (flags["teacher_model"] or flags["type"]) and "url" not in kinds:
        raise UsageError("--teacher-model and --type describe a chat model. Give its URL as MODEL")
    if flags["budget"] and kinds == {"file"}:
        raise UsageError("--budget limits what a teacher labels, and this is a model")
    if kind == "file":
        return load(name, encoder=encoder, rule=flags.get("rule"))
    for flag in _NOT_FOR_TEACHERS:
        if flags.get(flag):
            raise UsageError(
                f"--{flag.replace('_', '-')} needs a trained model, and {name} is a teacher. "
                "Leave it out, or train a student with 'chaintag train --teacher'"
            )

    from chaintag.training.teachers.tagger import teacher_as_tagger

    opened = teacher_as_tagger(
        name,
        reading,
        chat_model=flags["teacher_model"] if kind == "url" else None,
        described_types=flags["type"] if kind == "url" else None,
        budget=flags["budget"],
        expected_types=expected_types,
        rule=flags.get("rule"),
        must_answer=must_answer,
    )
    return context.with_resource(opened)
