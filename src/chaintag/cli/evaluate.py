"""chaintag evaluate."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from click import command, option

from chaintag.cli.console import note
from chaintag.cli.help import GroupedCommand
from chaintag.cli.models import files_of, model_or_teacher_argument, open_tagger, teacher_options
from chaintag.cli.options import (
    min_confidence_option,
    moved_encoder_option,
    reads_data,
    recall_bias_option,
    threads_option,
    types_option,
)
from chaintag.cli.score import (
    check_outputs,
    errors_option,
    given_options,
    gold_argument,
    html_option,
    json_option,
    keep_warnings,
    report,
    strict_option,
)
from chaintag.errors import UsageError, warn

if TYPE_CHECKING:
    from chaintag.document import Document
    from chaintag.formats import ReadOptions
    from chaintag.tagger import Tagger
    from chaintag.training.teachers.tagger import TeacherTagger


@command(cls=GroupedCommand)
@model_or_teacher_argument
@gold_argument
@json_option
@strict_option
@html_option
@errors_option
@option("--against", metavar="OLD_MODEL", help="Compare with this model, on the same data.")
@option("--fail-if-worse", is_flag=True, help="Exit with 1 if MODEL is worse beyond chance.")
@min_confidence_option
@recall_bias_option
@types_option
@threads_option
@moved_encoder_option
@teacher_options
@reads_data
def evaluate(
    model: str,
    gold: str,
    as_json: bool,
    strict: bool,
    html: str | None,
    errors: str | None,
    against: str | None,
    fail_if_worse: bool,
    min_confidence: float,
    recall_bias: float,
    types: tuple[str, ...],
    threads: int | None,
    encoder: str | None,
    reading: "ReadOptions",
    **_teacher_flags: Any,
) -> None:
    """Tag labelled data with a model or a teacher, and score the result."""
    from chaintag.evaluation.findings import Findings
    from chaintag.tagger import TagOptions
    from chaintag.tagger.model import source_kind
    from chaintag.tagger.scoring import Evaluation, read_gold, types_to_score

    if fail_if_worse and against is None:
        raise UsageError("--fail-if-worse needs a model to compare with. Add --against OLD_MODEL")
    options = TagOptions(min_confidence, recall_bias)
    warned = keep_warnings()
    check_outputs(html, errors, [gold], reading, *files_of(model), *files_of(against))
    names = list(dict.fromkeys(name for name in (model, against) if name is not None))
    teachers = [name for name in names if source_kind(name) != "file"]
    opened = partial(open_tagger, reading=reading, encoder=encoder)
    taggers = {name: opened(name, expected_types=()) for name in names if name not in teachers}
    documents = read_gold(gold, reading, taggers.values())
    in_gold = {entity.label for document in documents for entity in document.entities}
    taggers = {name: taggers.get(name) or opened(name, expected_types=in_gold) for name in names}
    for name in teachers:
        documents = cast("TeacherTagger", taggers[name]).answered(documents)
    options = replace(options, types=types_to_score(types or None, taggers[model], documents))
    run = Evaluation(documents, options, strict, threads)
    trained_on_gold = [name for name in names if _was_trained_on(taggers[name], documents)]
    for name in trained_on_gold:
        warn(f"{name} was trained on this very data, which flatters it. Use held-out data")
    findings = Findings(
        subject=f"{model} on {gold}",
        pairs=run.pairs(taggers[model]),
        strict=strict,
        recall_bias=recall_bias,
        curve={} if html is None or model in teachers else run.curve(taggers[model]),
        old_name=against or "",
        old_pairs=None if against is None else run.pairs(taggers[against]),
        digests=[tagger.training.get("data_sha256") for tagger in taggers.values()],
        trained_on_gold=trained_on_gold,
        options=given_options(),
        warnings=warned,
    )
    report(findings, as_json=as_json, html=html, errors=errors)
    if fail_if_worse and findings.scores.against and findings.scores.against.verdict == "worse":
        caveat = ", but this test is not fair" if trained_on_gold else ""
        note(f"error: {model} is worse than {against}, beyond chance{caveat}")
        sys.exit(1)


def _was_trained_on(tagger: "Tagger", gold: "Sequence[Document]") -> bool:
    """Return whether a model was trained on exactly this data."""
    training = tagger.training
    if training.get("entities") != sum(len(document.entities) for document in gold):
        return False  # which spares the digest's time
    from chaintag.training.data.digest import data_digest

    return bool(training.get("data_sha256") == data_digest(gold))
