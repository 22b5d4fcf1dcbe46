"""Tagging into a folder, one output for each input, here or on a cluster.

A file is finished only while the model, the flags, the input and the output all match its receipt.
"""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from chaintag.errors import ChaintagError, DataError
from chaintag.formats import files_read
from chaintag.formats.detection import detect
from chaintag.formats.source import Source
from chaintag.formats.writers import OUTPUT_FORMATS
from chaintag.jobs.cluster import connect
from chaintag.jobs.pipeline import Job
from chaintag.jobs.receipts import RECEIPTS, Receipts, is_finished, receipt_of, users_secret
from chaintag.jobs.redaction import InputRedactor
from chaintag.rules.redaction import Redactor
from chaintag.tagger import Tagger, load, model_of
from chaintag.util.files import (
    allowed_modes,
    atomic_write,
    check_output,
    encoded,
    make_folder,
    remove_temporaries,
)

_NAME_START = 50  # characters of an input's name that its output's repeats
# Any other ending of a redacted file could be part of a name.
_TEXT_ENDINGS = (".txt", ".md", ".log", ".rst", ".csv", ".tsv", ".json", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class FileStatus:
    """What became of one input."""

    state: Literal["tagged", "already finished", "failed"]
    failure: str = ""
    replaced: Counter[tuple[str, str]] = field(default_factory=Counter)  # by field and type


def tag_files(
    tagger: Tagger, job: Job, paths: Sequence[str], folder: str, scheduler: str | None = None
) -> Generator[FileStatus, None, None]:
    """Tag each file that is not yet finished, and tell of each as it ends."""
    home, receipts = Path(folder).resolve(), Receipts(users_secret() if job.redaction else None)
    outputs = _plan(paths, home, job, receipts)
    if job.reading.format is not None:  # a wrong name is one error, not one for each file
        detect(Source("", [], job.reading))
    # Workers have their own working folder, so they get no relative path.
    reading = replace(job.reading, tag_names=job.reading.names_by_number() or None)
    # A teacher has no model file, so it runs only here, and its receipts name its identity.
    model = getattr(tagger, "identity", None) or model_of(tagger).to_record().to_bytes()
    worker = _FileTagger(model, replace(job, reading=reading), receipts)
    try:
        if scheduler is None:
            worker.tagger = tagger
            _prepare(home)
            for source, output in outputs.items():
                yield _status(source, partial(worker.tag, source, output))
            return
        with connect(scheduler) as cluster:
            _prepare(home)
            shared = cluster.share(worker)
            sources = {
                cluster.executor.submit(_tag_with, shared, source, output): source
                for source, output in outputs.items()
            }
            for future in as_completed(sources):
                yield _status(sources[future], future.result)
    finally:
        remove_temporaries(home, outputs.values())


@dataclass
class _FileTagger:
    model: bytes
    job: Job
    receipts: Receipts

    @cached_property
    def tagger(self) -> Tagger:
        return load(self.model)

    @cached_property
    def recipe(self) -> dict[str, str]:
        flags = repr(replace(self.job, threads=None)).encode()
        return {
            "model_sha256": hashlib.sha256(self.model).hexdigest(),
            "flags_sha256": hashlib.sha256(flags).hexdigest(),
        }

    def tag(self, source: Path, output: Path) -> FileStatus:
        if source.exists() and not source.is_file():
            raise DataError("this is not an ordinary file", "Save it as one", str(source))
        # Taken first, so that an input that changes meanwhile is not finished.
        parts = files_read(source) if self.job.options.fixed else [source]
        facts = self.receipts.facts(source, parts, self.recipe)
        if is_finished(output, facts):
            return FileStatus("already finished")
        if self.job.redaction:
            return self._redact(source, output, facts, Redactor(self.job.redaction))
        _write(self.job.output(self.tagger, [self.job.open(str(source))]), source, output, facts)
        return FileStatus("tagged")

    def _redact(
        self, source: Path, output: Path, facts: dict[str, Any], redactor: Redactor
    ) -> FileStatus:
        """The output's name depends on what the file names, so it is given last."""
        job, opened = self.job, self.job.open(str(source))
        name = Path(source.name.removesuffix(".gz"))
        work = InputRedactor(self.tagger, job, redactor, name.stem)
        _write(work.pieces(opened), source, output, facts)
        assert opened.rewriting
        ending = name.suffix if name.suffix.lower() in _TEXT_ENDINGS else opened.rewriting.extension
        stem = re.sub(r"\[([^\]]*)\]", lambda label: re.sub(r"\W", "_", label[1]), work.file_name())
        final = output.with_name(f"{stem[:_NAME_START]}-{self.receipts.suffix(source)}{ending}")
        output.replace(final)
        receipt_of(output).replace(receipt_of(final))
        return FileStatus("tagged", replaced=redactor.counts)


def _write(
    pieces: Iterable[str | bytes], source: Path, output: Path, facts: dict[str, Any]
) -> None:
    written, modes = hashlib.sha256(), allowed_modes([source], output)
    with atomic_write(output, modes) as file:
        for piece in pieces:
            data = encoded(piece)
            written.update(data)
            file.write(data)
        # Before the output appears, so that none is ever without its receipt.
        with atomic_write(receipt_of(output), modes) as receipt:
            receipt.write(
                f"{json.dumps({**facts, 'output_sha256': written.hexdigest()})}\n".encode()
            )


def _tag_with(shared: Callable[[], _FileTagger], source: Path, output: Path) -> FileStatus:
    return shared().tag(source, output)


def _status(source: Path, result: Callable[[], FileStatus]) -> FileStatus:
    try:
        return result()
    except (ChaintagError, OSError, MemoryError) as error:
        cause = "out of memory" if isinstance(error, MemoryError) else str(error)
        return FileStatus(
            "failed", cause if cause.startswith(str(source)) else f"{source}: {cause}"
        )


def _plan(paths: Iterable[str], folder: Path, job: Job, receipts: Receipts) -> dict[Path, Path]:
    """Return each input's output. Earlier outputs, here or of these inputs, are no inputs."""
    # The file itself is not resolved: a link has its own name, and its extension may count.
    found = (Path(os.path.realpath(path.parent), path.name) for path in map(Path, paths))
    suffixes = {source: receipts.suffix(source) for source in found}
    known, earlier = set(suffixes.values()), {_suffix_of(p): p.name for p in folder.glob("*-*")}

    def output_name(source: Path, suffix: str) -> str:
        if job.redaction:
            return earlier.get(suffix, f"redacted-{suffix}")
        return f"{source.stem[:_NAME_START]}-{suffix}{OUTPUT_FORMATS[job.to].extension}"

    outputs = {
        source: folder / output_name(source, suffix)
        for source, suffix in suffixes.items()
        if not (
            (source.parent == folder or _suffix_of(source) in known) and receipt_of(source).exists()
        )
    }
    if not outputs:
        raise DataError("the inputs are all outputs in this folder", "Choose another", str(folder))
    inputs = set(map(os.path.realpath, outputs))
    for output in outputs.values():
        if os.path.realpath(output) in inputs:
            cause = "an output would replace this input"
            raise DataError(cause, "Move it, or choose another folder", str(output))
    return outputs


def _suffix_of(output: Path) -> str:
    return "" if output.name.endswith(".tmp") else output.stem.rpartition("-")[2]


def _prepare(folder: Path) -> None:
    make_folder(folder)
    make_folder(folder / RECEIPTS)
    check_output(folder / "output")
