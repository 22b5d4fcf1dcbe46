"""Inputs that are more than one file's documents: several fields, and folders with bad files."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from chaintag.document import Document
from chaintag.errors import ChaintagError, UsageError
from chaintag.formats import Input
from chaintag.formats.names import free_name

T = TypeVar("T")


def each_field(opened: Input, names: tuple[str, ...]) -> Iterator[Document]:
    """Yield a document for each of a record's named fields, which it names as `field`."""
    from chaintag.formats.records.fields import at_path
    from chaintag.formats.records.text_column import cell_text

    assert opened.source
    unseen = set(names[1:])
    for document in opened.documents:
        meta = document.meta
        cells = {names[0]: document.text} | {name: at_path(meta, name) for name in names[1:]}
        unseen = {name for name in unseen if cells[name] is None and name not in meta}
        others = {free_name(key, ["field"], meta): meta[key] for key in meta if key not in names}
        for name, cell in cells.items():
            text = cell_text(cell, name, document.line, opened.source)
            yield replace(document, text=text, tokens=None, meta={**others, "field": name})
    if unseen:
        raise opened.source.error(f'no record has a text in "{min(unseen)}"', "Check --text-field")


class BadFiles:
    """Lets a run go on past the files of a folder that cannot be read.

    A file that the user named is different: its fault is more likely a slip, and stops the run.
    """

    def __init__(self, in_folders: Collection[str], report: Callable[[str], None]) -> None:
        self._in_folders, self._report, self.count = in_folders, report, 0

    def opened(self, paths: Collection[str], open: Callable[[str], Input]) -> Iterator[Input]:
        """Yield each input that opens. Its documents end early at a fault."""
        for path in paths:
            for opened in self.until_fault(path, map(open, [path])):
                if opened.echo is None and opened.rewriting is None:
                    opened = replace(opened, items=self.until_fault(path, opened.items))
                yield opened
        if paths and self.count == len(paths):
            raise ChaintagError("no file could be read to its end, so there is no output")

    def until_fault(self, path: str, items: Iterable[T]) -> Iterator[T]:
        """Yield what comes from a file. At a fault, name the file and stop."""
        has_begun = False
        try:
            for item in items:
                yield item
                has_begun = True
        except ChaintagError as error:
            if path not in self._in_folders or isinstance(error, UsageError):
                raise
            self.count += 1
            cause = str(error) if str(error).startswith(path) else f"{path}: {error}"
            self._report(f"error: {cause}" + ". What came before that is in the output" * has_begun)
