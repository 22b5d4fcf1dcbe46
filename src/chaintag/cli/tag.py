"""chaintag tag."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Choice, IntRange, argument, command, get_current_context, option

from chaintag.cli.console import note
from chaintag.cli.help import GroupedCommand
from chaintag.cli.models import files_of, model_or_teacher_argument, open_tagger, teacher_options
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
from chaintag.util.options import chosen_types

if TYPE_CHECKING:
    from chaintag.formats import Input, ReadOptions
    from chaintag.jobs.pipeline import Job
    from chaintag.tagger import Tagger


@dataclass(frozen=True)
class _Flags:
    """The command's arguments and flags, as Click gives them."""

    model: str
    inputs: tuple[str, ...]
    text: str | None
    to: str | None
    output: str | None
    counts: bool
    lines: bool
    min_confidence: float
    recall_bias: float
    types: tuple[str, ...]
    rule: tuple[str, ...]
    numbered: bool
    pseudonyms: str | None
    least_confident: int | None
    already_labelled: tuple[str, ...]
    marginals: bool
    nbest: int | None
    fixed: bool
    threads: int | None
    scheduler: str | None
    encoder: str | None
    text_fields: tuple[str, ...]
    reading: "ReadOptions"
    teacher_model: str | None
    type: tuple[str, ...]
    budget: int | None

    @cached_property
    def is_per_file(self) -> bool:
        output = self.output
        names_folder = output and (output.endswith(("/", os.sep)) or is_folder(output))
        return self.scheduler is not None or bool(names_folder)

    @property
    def is_named_tsv(self) -> bool:
        """Whether only the ending .tsv chooses the format, which may mean a table or CoNLL."""
        is_tsv = str(self.output).lower().endswith((".tsv", ".tsv.gz"))
        return is_tsv and not (self.to or self.is_per_file)

    @property
    def on_terminal(self) -> bool:
        return self.output is None and sys.stdout.isatty()

    @property
    def wants_alternatives(self) -> bool:
        return bool(self.marginals or self.nbest)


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
def tag(text_fields: tuple[str, ...], **given: Any) -> None:
    """Find the entities in documents, raw text, tables or column files."""
    from chaintag import formats

    flags = _Flags(text_fields=text_fields, **given)
    if flags.output == "-":
        flags = replace(flags, output=None)
    _check_inputs(flags)
    paths = formats.expand_inputs(flags.inputs or ["-"]) if flags.text is None else []
    if not flags.is_per_file:
        lists = [rule.partition("=")[2] for rule in flags.rule]
        others = *files_of(flags.model), flags.pseudonyms, *lists
        protect_inputs(flags.output, [*paths, *flags.already_labelled], flags.reading, *others)
    form = _output_format(flags)
    _check_combinations(flags, form)
    tagger, job = _prepare(flags, form, paths)
    if flags.is_per_file and flags.output:
        from chaintag.cli.tag_output import write_folder

        write_folder(tagger, job, paths, flags.output, flags.scheduler)
    else:
        _tag_into_one(tagger, job, flags, paths)


def _check_inputs(flags: _Flags) -> None:
    inputs = flags.inputs
    if flags.text is not None and (inputs or flags.fixed):
        raise UsageError("--text takes the place of input files, and has no entities to keep fixed")
    if flags.text is None and not inputs and sys.stdin.isatty():
        raise UsageError("there is nothing to tag. Name files, give --text, or pipe text in")
    if flags.is_per_file and (
        not flags.output or not inputs or "-" in inputs or flags.to == "text"
    ):
        raise UsageError(
            "--scheduler and -o FOLDER/ write one file for each input file. "
            "Name the files and the folder, and any --to but text"
        )


def _output_format(flags: _Flags) -> str:
    form = chosen_format(flags.to, None if flags.is_per_file else flags.output)
    if flags.counts and flags.is_named_tsv:
        return "tsv"
    return form or ("text" if flags.on_terminal and not flags.wants_alternatives else "jsonl")


def _check_combinations(flags: _Flags, form: str) -> None:
    fixed, least_confident, alternatives = (
        flags.fixed,
        flags.least_confident,
        flags.wants_alternatives,
    )
    if flags.counts and (form not in (*TABLE_WRITERS, "text") or alternatives or least_confident):
        raise UsageError(f"--counts gives a table of its own: text, {', '.join(TABLE_WRITERS)}")
    if flags.reading.skip_unlabelled and not fixed:
        raise UsageError("tag reads labels only with --fixed, so --skip-unlabelled needs it")
    if alternatives and (form != "jsonl" or fixed):
        raise UsageError("--marginals and --nbest need --to jsonl, and do not go with --fixed")
    if fixed and len(flags.text_fields) > 1:
        raise UsageError("--fixed takes one --text-field, since entities belong to one text")
    if (flags.pseudonyms or flags.numbered) and form != "redacted":
        raise UsageError("--numbered and --pseudonyms say how to redact. Add --to redacted")
    if form == "redacted" and (fixed or least_confident):
        raise UsageError("--to redacted does not go with --fixed or --least-confident")
    if flags.already_labelled and not least_confident:
        raise UsageError("--already-labelled goes with --least-confident")
    check_binary(form, flags.output)


def _prepare(flags: _Flags, form: str, paths: list[str]) -> "tuple[Tagger, Job]":
    """Open the model, and turn the flags into a job for it."""
    from chaintag.jobs.pipeline import Job, identities_in
    from chaintag.tagger import TagOptions, is_nested
    from chaintag.tagger.model import source_kind

    options = TagOptions(flags.min_confidence, flags.recall_bias, fixed=flags.fixed)
    model, encoder, reading = flags.model, flags.encoder, flags.reading
    if encoder and Path(encoder).is_dir():
        encoder = str(Path(encoder).resolve())  # workers have their own working folder
    expected = [name.strip() for names in flags.types for name in names.split(",") if name.strip()]
    # A redacted text would hide a missing answer, and a receipt would keep it from being retried.
    must_answer = form == "redacted" or (flags.is_per_file and source_kind(model) == "url")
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

        chosen = chosen_types(flags.types or None, [*tagger.types, *PERSONAL_TYPES])
        redaction = Redaction.of(chosen, flags.numbered, flags.pseudonyms)
    else:
        chosen = chosen_types(flags.types or None, tagger.types)
    labelled = flags.already_labelled
    has_several = len(paths) > 1 or not set(paths) <= {*flags.inputs, "-"}
    return tagger, Job(
        to=form,
        reading=reading,
        lines=flags.lines,
        options=replace(options, types=chosen),
        text_fields=flags.text_fields,
        redaction=redaction,
        counts=flags.counts,
        least_confident=flags.least_confident,
        already_labelled=identities_in(labelled, reading) if labelled else (),
        marginals=flags.marginals,
        nbest=flags.nbest,
        names_files=has_several and not flags.is_per_file,
        # A worker has a task for each of its cores.
        threads=flags.threads or (1 if flags.scheduler else None),
    )


def _tag_into_one(tagger: "Tagger", job: "Job", flags: _Flags, paths: list[str]) -> None:
    from chaintag.cli.tag_output import write_tagged
    from chaintag.jobs.inputs import BadFiles

    bad_files = BadFiles(set(paths) - {*flags.inputs, "-"}, note)
    opened = bad_files.opened(paths, job.open) if flags.text is None else _typed(flags.text, job)
    if flags.is_named_tsv and not flags.counts:
        form, opened = tsv_format(opened)
        job = replace(job, to=form)
    if job.redaction:
        opened = redactable(opened, len(paths), flags.output)
    live = flags.on_terminal or (flags.lines and "-" in paths)
    write_tagged(tagger, job, opened, bad_files, flags.output, live=live)
    if bad_files.count:
        note(f"Files: {len(paths) - bad_files.count:,} tagged, {bad_files.count:,} failed")
    if bad_files.count or getattr(tagger, "has_failed", False):
        get_current_context().close()  # so that a teacher gives its report
        sys.exit(1)


def _typed(text: str, job: "Job") -> "Iterator[Input]":
    """Return the text of --text as the only input."""
    from chaintag.document import Document
    from chaintag.formats import Input

    texts = text.splitlines() if job.lines else [text]
    if job.redaction:
        from chaintag.jobs.redaction import typed_input

        return iter([typed_input(texts)])
    return iter([Input("text", map(Document, texts))])
