"""Tagging into a folder, one output for each input, here or on a cluster.

Beside the outputs, a hidden folder holds a receipt for each: the digests of the model, the flags,
the input and the output. A file is finished only while all four still match.
"""

import hashlib
import json
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from chaintag.errors import ChaintagError, DataError
from chaintag.files import atomic_write, check_output, encoded, make_folder, remove_temporaries
from chaintag.formats import files_read
from chaintag.formats.detection import detect
from chaintag.formats.source import Source
from chaintag.jobs.cluster import connect
from chaintag.jobs.pipeline import Job
from chaintag.tagger.tagger import Tagger, decoder_of, load

_RECEIPTS = ".chaintag"
_EXTENSIONS = {name: f".{name}" for name in ("conll", "html", "csv", "parquet")}
_EXTENSIONS["label-studio"] = ".json"


@dataclass(frozen=True)
class FileStatus:
    """What became of one input."""

    state: Literal["tagged", "already finished", "failed"]
    failure: str = ""


def tag_files(
    tagger: Tagger, job: Job, paths: Sequence[str], folder: str, scheduler: str | None = None
) -> Generator[FileStatus, None, None]:
    """Tag each file that is not yet finished, and tell of each as it ends."""
    home = Path(folder).resolve()
    outputs = _plan(paths, home, job.to)
    if job.reading.format is not None:  # a wrong name is one error, not one for each file
        detect(Source("", [], job.reading, reads_labels=False))
    # Workers have their own working folder, so they get no relative path.
    reading = replace(job.reading, tag_names=job.reading.names_by_number() or None)
    worker = _FileTagger(
        decoder_of(tagger).model.to_record().to_bytes(), replace(job, reading=reading)
    )
    try:
        if scheduler is None:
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
        parts = files_read(source) if self.job.fixed else [source]
        facts = {"input": str(source), "input_sha256": list(map(_digest, parts)), **self.recipe}
        receipt = _receipt(output)
        with suppress(OSError, ValueError):
            if json.loads(receipt.read_bytes()) == {**facts, "output_sha256": _digest(output)}:
                return FileStatus("already finished")
        written = hashlib.sha256()
        with atomic_write(output) as file:
            for piece in self.job.output(self.tagger, [self.job.open(str(source))]):
                data = encoded(piece)
                written.update(data)
                file.write(data)
            # Before the output appears, so that none is ever without its receipt.
            receipt.write_text(json.dumps({**facts, "output_sha256": written.hexdigest()}) + "\n")
        return FileStatus("tagged")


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


def _plan(paths: Iterable[str], folder: Path, to: str) -> dict[Path, Path]:
    """Each input's output. Earlier outputs, in this folder or of these inputs, are no inputs."""
    # The file itself is not resolved: a link has its own name, and its extension may count.
    found = (Path(os.path.realpath(path.parent), path.name) for path in map(Path, paths))
    names = {source: _output_name(source) for source in found}
    known = set(names.values())
    outputs = {
        source: folder / (name + _extension(source, to))
        for source, name in names.items()
        if not ((source.parent == folder or source.stem in known) and _receipt(source).exists())
    }
    if not outputs:
        raise DataError("the inputs are all outputs in this folder", "Choose another", str(folder))
    inputs = set(map(os.path.realpath, outputs))
    for output in outputs.values():
        if os.path.realpath(output) in inputs:
            cause = "an output would replace this input"
            raise DataError(cause, "Move it, or choose another folder", str(output))
    return outputs


def _extension(source: Path, to: str) -> str:
    if to == "redacted":
        return Path(source.name.removesuffix(".gz")).suffix or ".txt"
    return _EXTENSIONS.get(to, ".jsonl")


def _output_name(source: Path) -> str:
    """From the input's own path alone, so that no other input can change it."""
    return f"{source.stem[:50]}-{hashlib.sha256(os.fsencode(source)).hexdigest()[:16]}"


def _receipt(output: Path) -> Path:
    return output.parent / _RECEIPTS / output.name


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        remedy = "Check the path, which on a cluster every worker must see"
        raise DataError(f"cannot be read ({error.strerror})", remedy, str(path)) from error


def _prepare(folder: Path) -> None:
    make_folder(folder)
    make_folder(folder / _RECEIPTS)
    check_output(folder / "output")
