"""What a command's output is, and whether it may be written."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePath
from typing import TYPE_CHECKING

from chaintag.cli.console import output_modes
from chaintag.errors import UsageError
from chaintag.formats.writers import OUTPUT_FORMATS, TABLE_WRITERS, TableWriter, format_for_path
from chaintag.util.files import allowed_modes, check_output

if TYPE_CHECKING:
    from chaintag.formats import Input, ReadOptions

# A file with one of these endings would be taken for what it is not.
_PACKED = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar")
_UNWRITTEN = (".pdf", ".docx", ".eml", ".mbox", ".xls", ".xml", ".spacy", ".conllu", ".ann")


def chosen_format(to: str | None, output: str | None) -> str | None:
    """Return the format that `--to` names, or else any that the output's name asks for."""
    name = (output or "").lower().removesuffix(".gz")
    ending = PurePath(name).suffix
    if ending in _PACKED:
        raise UsageError(f"{output}: {ending} is not written. For a smaller file, use .gz")
    if ending in _UNWRITTEN and not to:
        raise UsageError(
            f"{output}: {ending} files are not written. Use .jsonl or .conll, or choose with --to"
        )
    return to or format_for_path(name)


def table_writer(output: str) -> TableWriter:
    """Return the writer that the name's ending asks for, or else that of CSV."""
    ending = PurePath(output.lower().removesuffix(".gz")).suffix
    if ending in (*_PACKED, *_UNWRITTEN, ".json"):
        raise UsageError(f"{output}: a table is written as .csv, .tsv, .jsonl, .parquet or .xlsx")
    check_binary(ending[1:], output)
    return TABLE_WRITERS.get(ending[1:], TABLE_WRITERS["csv"])


def check_binary(format: str, output: str | None) -> None:
    """Refuse a binary format for a terminal, or without its library, before any work is done."""
    if (known := OUTPUT_FORMATS.get(format)) and known.import_library:
        if output is None and sys.stdout.isatty():
            raise UsageError(f"{known.binary_name} is not for a terminal. Name a file with -o")
        known.import_library()


def tsv_format(inputs: "Iterable[Input]") -> "tuple[str, Iterator[Input]]":
    """Return what a name that ends in .tsv asks for, and the inputs, of which none is used up.

    Records of texts give a table, which keeps their other fields. All else gives CoNLL's columns.
    """
    rest = iter(inputs)
    first = next(rest)
    if first.format not in ("rows", "json", "parquet", "xlsx"):
        return "conll", chain([first], rest)
    opening = list(islice(first.items, 1))
    whole = replace(first, items=chain(opening, first.items))
    return "conll" if opening and getattr(opening[0], "tokens", None) else "tsv", chain(
        [whole], rest
    )


def redactable(inputs: "Iterable[Input]", count: int, output: str | None) -> "Iterator[Input]":
    """Yield the inputs, each of which must fit the output in its own form."""
    name = (output or "").lower().removesuffix(".gz")
    asked, ending = format_for_path(name), PurePath(name).suffix
    for opened in inputs:
        assert opened.rewriting
        form = {".txt": "text", ".json": "jsonl", ".tsv": "csv"}.get(
            opened.rewriting.extension, opened.rewriting.extension[1:]
        )
        if count > 1 and form not in ("text", "jsonl"):
            raise UsageError("redacted tables cannot be joined. For a file each, use -o FOLDER/")
        if (asked not in (None, "conll") and asked != form) or ending in _UNWRITTEN:
            raise UsageError(
                f"{output}: --to redacted keeps the input's form, and gives a document's text and "
                f"a workbook's values. Name a file that ends in {opened.rewriting.extension}"
            )
        check_binary(form, output)
        yield opened


def protect_inputs(
    output: str | None, data: Iterable[str | None], reading: "ReadOptions", *others: str | None
) -> None:
    """Refuse an output that cannot be written, or that is any file which the command reads.

    From here on, no output is open to more users than the data is.
    """
    if output is not None and output != "-":
        from chaintag.formats import files_read

        files = [str(file) for path in filter(None, data) for file in files_read(path)]
        paths = [str(path) for path in (reading.tag_names, *others) if path]
        weights = [str(file) for path in filter(os.path.isdir, paths) for file in files_read(path)]
        check_output(output, [*files, *paths, *weights])
        output_modes.set(output_modes.get() & allowed_modes(files, output))
