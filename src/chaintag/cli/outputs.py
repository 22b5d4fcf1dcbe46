"""What a command's output is, and whether it may be written."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import TYPE_CHECKING

from chaintag.errors import UsageError
from chaintag.files import check_output

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions

# A file with one of these endings would be taken for what it is not.
_PACKED = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar")
_UNWRITTEN = (".csv", ".parquet", ".xlsx", ".xls", ".xml", ".spacy", ".conllu", ".ann")


def chosen_format(to: str | None, output: str | None) -> str | None:
    """The format that `--to` names, or else the one that the output's name asks for, if any."""
    from chaintag.formats import format_for_path

    name = (output or "").lower().removesuffix(".gz")
    ending = PurePath(name).suffix
    if ending in _PACKED:
        raise UsageError(f"{output}: {ending} is not written. For a smaller file, use .gz")
    if ending in _UNWRITTEN and not to:
        raise UsageError(
            f"{output}: {ending} files are not written. Use .jsonl or .conll, or choose with --to"
        )
    return to or format_for_path(name)


def protect_inputs(
    output: str | None, data: Iterable[str | None], reading: "ReadOptions", *others: str | None
) -> None:
    """Refuse an output that cannot be written, or that is any file which the command reads."""
    from chaintag.formats import files_read

    if output is not None and output != "-":
        files = [str(file) for path in filter(None, data) for file in files_read(path)]
        check_output(output, [*files, *map(str, filter(None, [reading.tag_names, *others]))])
