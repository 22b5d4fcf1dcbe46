"""Running the job of `chaintag tag`, into one output or a folder, and reporting on it."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain

from chaintag.cli.console import note, progress_bar, table_lines, write
from chaintag.formats import Input
from chaintag.jobs.inputs import BadFiles
from chaintag.jobs.pipeline import Job
from chaintag.tagger import Tagger


def write_tagged(
    tagger: Tagger,
    job: Job,
    inputs: Iterable[Input],
    bad_files: BadFiles,
    output: str | None,
    *,
    live: bool,
) -> None:
    """Tag the inputs into a file or standard output. With `live`, each piece is sent at once."""
    if job.redaction:
        from chaintag.jobs.redaction import InputRedactor, summary
        from chaintag.rules.redaction import Redactor

        redactor = Redactor(job.redaction)
        work = InputRedactor(tagger, job, redactor)
        files = (
            bad_files.until_fault(i.source.name if i.source else "", work.pieces(i)) for i in inputs
        )
        write(chain.from_iterable(files), output, live=live)
        for line in summary(redactor.counts):
            note(line)
    elif job.to == "text":
        on_terminal = output is None and sys.stdout.isatty()
        write(_for_people(tagger, job, inputs, on_terminal), output, live=live)
    else:
        write(job.output(tagger, inputs), output, live=live)


def _for_people(
    tagger: Tagger, job: Job, inputs: Iterable[Input], on_terminal: bool
) -> Iterator[str]:
    from chaintag.cli.terminal import highlighted

    if job.counts:
        rows, columns = job.counted(tagger, inputs)
        cells = ([str(row.get(name, "")) for name in columns] for row in rows)
        return table_lines(list(columns), cells, left=2)
    coloured = tagger.types if on_terminal and not os.environ.get("NO_COLOR") else []
    return highlighted(job.tagged(tagger, inputs), coloured, bool(job.least_confident))


def write_folder(
    tagger: Tagger, job: Job, paths: Sequence[str], folder: str, scheduler: str | None
) -> None:
    """Tag each file into a folder. Name each bad file as it fails, and count all at the end."""
    from chaintag.jobs.per_file import tag_files
    from chaintag.jobs.redaction import summary

    counts, replaced = Counter({"tagged": 0}), Counter[tuple[str, str]]()
    statuses = tag_files(tagger, job, paths, folder, scheduler)
    with closing(statuses), progress_bar("Tagging") as progress:
        for status in statuses:
            if status.failure:
                note(f"error: {status.failure}")
            counts[status.state] += 1
            replaced += status.replaced
            progress(counts.total() / len(paths))
    note("Files: " + ", ".join(f"{count:,} {state}" for state, count in counts.items()))
    for line in summary(replaced) if job.redaction and counts["tagged"] else ():
        note(line)
    if counts["failed"]:
        sys.exit(1)
