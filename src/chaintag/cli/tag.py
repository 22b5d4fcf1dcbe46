"""chaintag tag."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Choice, IntRange, argument, command, get_current_context, option

from chaintag.cli.console import note, progress_bar, table_lines, write
from chaintag.cli.help import GroupedCommand
from chaintag.cli.options import (
    min_confidence_option,
    moved_encoder_option,
    reads_data,
    recall_bias_option,
    rule_option,
    threads_option,
    typed_text,
    types_option,
)
from chaintag.cli.outputs import check_binary, chosen_format, protect_inputs, redactable, tsv_format
from chaintag.errors import UsageError, warn
from chaintag.formats.writers import OUTPUT_FORMATS, TABLE_WRITERS
from chaintag.util.files import is_folder
from chaintag.util.options import check_bias, chosen_types

if TYPE_CHECKING:
    from chaintag.formats import Input, ReadOptions
    from chaintag.jobs.inputs import BadFiles
    from chaintag.jobs.per_file import FileStatus
    from chaintag.jobs.pipeline import Job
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
    from chaintag.tagger.model import source_kind
    from chaintag.tagger.tagger import load

    context = get_current_context()
    flags, kind = context.params, source_kind(name)
    kinds = {source_kind(flags.get(own) or "") for own in ("model", "against")}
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


@command(cls=GroupedCommand)
@model_or_teacher_argument
@argument(
    "inputs", nargs=-1, metavar="[INPUT]...", help="Files or folders.  [default: standard input]"
)
@option("--text", metavar="TEXT", callback=typed_text, help="Tag this text.")
@option(
    "--to",
    type=Choice(list(OUTPUT_FORMATS)),
    metavar="FORMAT",
    help=f"{', '.join(OUTPUT_FORMATS)}.  "
    "[default: by the extension of -o; text on a terminal, else jsonl]",
)
@option("-o", "--output", metavar="OUT", help="A file; or FOLDER/ for one file an input.")
@option("--counts", is_flag=True, help="A row for each name, the most mentioned first.")
@option("--lines", is_flag=True, help="Each line of text is a document.")
@min_confidence_option
@recall_bias_option
@types_option
@rule_option
@option("--numbered", is_flag=True, help="Redact each name with its own number, as in [PER_2].")
@option("--pseudonyms", metavar="KEY_FILE", help="Redact each name with a hash under this key.")
@option(
    "--least-confident",
    type=IntRange(min=1),
    metavar="N",
    help="Only the N documents most worth labelling.",
)
@option(
    "--already-labelled",
    multiple=True,
    metavar="FILE",
    help="Texts that --least-confident leaves out. May be repeated.",
)
@option("--marginals", is_flag=True, help="Add each token's tag probabilities (jsonl).")
@option("--nbest", type=IntRange(min=1), metavar="N", help="Add the N best labellings (jsonl).")
@option("--fixed", is_flag=True, help="Keep the input's own entities, and tag around them.")
@threads_option
@option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to send the files to.")
@moved_encoder_option
@teacher_options
@reads_data
def tag(
    model: str,
    inputs: tuple[str, ...],
    text: str | None,
    to: str | None,
    output: str | None,
    counts: bool,
    lines: bool,
    min_confidence: float,
    recall_bias: float,
    types: tuple[str, ...],
    rule: tuple[str, ...],
    numbered: bool,
    pseudonyms: str | None,
    least_confident: int | None,
    already_labelled: tuple[str, ...],
    marginals: bool,
    nbest: int | None,
    fixed: bool,
    threads: int | None,
    scheduler: str | None,
    encoder: str | None,
    text_fields: tuple[str, ...],
    reading: "ReadOptions",
    **_teacher_flags: Any,
) -> None:
    """Find the entities in documents, raw text, tables or column files."""
    from chaintag import formats

    if text is not None and (inputs or fixed):
        raise UsageError("--text takes the place of input files, and has no entities to keep fixed")
    if text is None and not inputs and sys.stdin.isatty():
        raise UsageError("there is nothing to tag. Name files, give --text, or pipe text in")
    output = None if output == "-" else output
    names_folder = output and (output.endswith(("/", os.sep)) or is_folder(output))
    is_per_file = scheduler is not None or names_folder
    if is_per_file and (not output or not inputs or "-" in inputs or to == "text"):
        raise UsageError(
            "--scheduler and -o FOLDER/ write one file for each input file. "
            "Name the files and the folder, and any --to but text"
        )
    paths = formats.expand_inputs(inputs or ["-"]) if text is None else []
    if not is_per_file:
        lists = [given.partition("=")[2] for given in rule]
        protect_inputs(
            output, [*paths, *already_labelled], reading, *files_of(model), pseudonyms, *lists
        )
    on_terminal = output is None and sys.stdout.isatty()
    wants_more = marginals or nbest
    form = chosen_format(to, None if is_per_file else output)
    form = form or ("text" if on_terminal and not wants_more else "jsonl")
    is_named_tsv = not (to or is_per_file) and str(output).lower().endswith((".tsv", ".tsv.gz"))
    form = "tsv" if counts and is_named_tsv else form
    if counts and (form not in (*TABLE_WRITERS, "text") or wants_more or least_confident):
        raise UsageError(f"--counts gives a table of its own: text, {', '.join(TABLE_WRITERS)}")
    if reading.skip_unlabelled and not fixed:
        raise UsageError("tag reads labels only with --fixed, so --skip-unlabelled needs it")
    if wants_more and (form != "jsonl" or fixed):
        raise UsageError("--marginals and --nbest need --to jsonl, and do not go with --fixed")
    if fixed and len(text_fields) > 1:
        raise UsageError("--fixed takes one --text-field, since entities belong to one text")
    if (pseudonyms or numbered) and form != "redacted":
        raise UsageError("--numbered and --pseudonyms say how to redact. Add --to redacted")
    if form == "redacted" and (fixed or least_confident):
        raise UsageError("--to redacted does not go with --fixed or --least-confident")
    if already_labelled and not least_confident:
        raise UsageError("--already-labelled goes with --least-confident")
    check_bias(recall_bias)
    check_binary(form, output)

    from chaintag.document import Document
    from chaintag.jobs.inputs import BadFiles
    from chaintag.jobs.pipeline import Job, identities_in
    from chaintag.tagger.model import source_kind
    from chaintag.tagger.tagger import is_nested

    if encoder and Path(encoder).is_dir():
        encoder = str(Path(encoder).resolve())  # workers have their own working folder
    expected = [name.strip() for names in types for name in names.split(",") if name.strip()]
    # A redacted text would hide a missing answer, and a receipt would keep it from being retried.
    must_answer = form == "redacted" or bool(is_per_file and source_kind(model) == "url")
    tagger = open_tagger(
        model, reading, encoder=encoder, expected_types=expected, must_answer=must_answer
    )
    if is_nested(tagger):
        reading = replace(reading, nested=True)
    elif reading.nested:
        warn(f"{model} is flat, and finds no inner entities. Train a model with --nested for those")
    redaction = None
    if form == "redacted":
        from chaintag.rules.builtin import PERSONAL_TYPES
        from chaintag.rules.redaction import Redaction

        chosen = chosen_types(types or None, [*tagger.types, *PERSONAL_TYPES])
        redaction = Redaction.of(chosen, numbered, pseudonyms)
    else:
        chosen = chosen_types(types or None, tagger.types)
    job = Job(
        to=form,
        reading=reading,
        lines=lines,
        min_confidence=min_confidence,
        recall_bias=recall_bias,
        types=chosen,
        text_fields=text_fields,
        redaction=redaction,
        counts=counts,
        least_confident=least_confident,
        already_labelled=identities_in(already_labelled, reading) if already_labelled else (),
        marginals=marginals,
        nbest=nbest,
        fixed=fixed,
        names_files=not is_per_file and (len(paths) > 1 or not set(paths) <= {*inputs, "-"}),
        threads=threads or (1 if scheduler else None),  # a worker has a task for each of its cores
    )
    if is_per_file and output:
        from chaintag.jobs.per_file import tag_files

        with closing(tag_files(tagger, job, paths, output, scheduler)) as statuses:
            _report(statuses, len(paths), bool(redaction))
        return
    bad_files = BadFiles(set(paths) - {*inputs, "-"}, note)
    opened = bad_files.opened(paths, job.open)
    if text is not None:
        texts = text.splitlines() if lines else [text]
        opened = iter([formats.Input("text", map(Document, texts))])
        if redaction:
            from chaintag.jobs.redaction import typed_input

            opened = iter([typed_input(texts)])
    if is_named_tsv and not counts:
        form, opened = tsv_format(opened)
        job = replace(job, to=form)
    live = on_terminal or (lines and "-" in paths)
    if redaction:
        _redact(tagger, job, redactable(opened, len(paths), output), bad_files, output, live)
    elif form == "text":
        write(_for_people(tagger, job, opened, on_terminal), output, live=live)
    else:
        write(job.output(tagger, opened), output, live=live)
    if bad_files.count:
        note(f"Files: {len(paths) - bad_files.count:,} tagged, {bad_files.count:,} failed")
    if bad_files.count or getattr(tagger, "has_failed", False):
        get_current_context().close()  # so that a teacher gives its report
        sys.exit(1)


def _for_people(
    tagger: "Tagger", job: "Job", inputs: "Iterable[Input]", on_terminal: bool
) -> Iterator[str]:
    from chaintag.cli.terminal import highlighted

    if job.counts:
        rows, columns = job.counted(tagger, inputs)
        cells = ([str(row.get(name, "")) for name in columns] for row in rows)
        return table_lines(list(columns), cells, left=2)
    coloured = tagger.types if on_terminal and not os.environ.get("NO_COLOR") else []
    return highlighted(job.tagged(tagger, inputs), coloured, bool(job.least_confident))


def _redact(
    tagger: "Tagger",
    job: "Job",
    inputs: "Iterable[Input]",
    bad_files: "BadFiles",
    output: str | None,
    live: bool,
) -> None:
    from chaintag.jobs.redaction import InputRedactor, summary
    from chaintag.rules.redaction import Redactor

    assert job.redaction
    redactor = Redactor(job.redaction)
    work = InputRedactor(tagger, job, redactor)
    files = (
        bad_files.until_fault(i.source.name if i.source else "", work.pieces(i)) for i in inputs
    )
    write(chain.from_iterable(files), output, live=live)
    for line in summary(redactor.counts):
        note(line)


def _report(statuses: "Iterable[FileStatus]", total: int, redacts: bool) -> None:
    """Name each bad file as it fails, and count all at the end."""
    from chaintag.jobs.redaction import summary

    counts, replaced = Counter({"tagged": 0}), Counter[tuple[str, str]]()
    with progress_bar("Tagging") as progress:
        for status in statuses:
            if status.failure:
                note(f"error: {status.failure}")
            counts[status.state] += 1
            replaced += status.replaced
            progress(counts.total() / total)
    note("Files: " + ", ".join(f"{count:,} {state}" for state, count in counts.items()))
    for line in summary(replaced) if redacts and counts["tagged"] else ():
        note(line)
    if counts["failed"]:
        sys.exit(1)
