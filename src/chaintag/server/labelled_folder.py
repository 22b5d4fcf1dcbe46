"""A folder of labelled data that is read again and again as it changes."""

from pathlib import Path

from chaintag.document import Document
from chaintag.formats import ReadOptions, files_read, read_corpus
from chaintag.formats.detection import NoFiles, expand_inputs
from chaintag.server.file_stamps import Stamp, stamp

_FileVersion = tuple[str, tuple[Stamp | None, ...], ReadOptions]  # a brat text has two stamps


class LabelledFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._read: dict[_FileVersion, list[Document]] = {}

    def documents(self, *, nested: bool) -> list[Document]:
        """Those of every file. Only files that have changed are read again."""
        try:
            files = expand_inputs([self._path])
        except NoFiles:
            files = []
        options = ReadOptions(nested=nested)
        versions = [(file, tuple(map(stamp, files_read(file))), options) for file in files]
        self._read = {
            version: self._read.get(version) or read_corpus(version[0], options).documents
            for version in versions
        }
        return [document for documents in self._read.values() for document in documents]
