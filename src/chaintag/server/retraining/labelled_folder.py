"""A folder of labelled data that is read again and again as it changes."""

from itertools import count
from pathlib import Path

from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.formats import ReadOptions, files_read, read_corpus
from chaintag.formats.detection import NoFiles, expand_inputs
from chaintag.server.file_stamps import Stamp, stamp
from chaintag.server.label_studio.annotations import AnnotationStore
from chaintag.server.label_studio.exports import exported_tasks
from chaintag.server.log import log
from chaintag.util.files import make_folder

MERGED_EXPORTS = ".merged-exports"  # hidden, so that no reader counts their tasks again

_FileVersion = tuple[str, tuple[Stamp | None, ...], ReadOptions]  # a brat text has two stamps


class LabelledFolder:
    """The files to learn from, with the store of Label Studio's annotations among them.

    Exports are merged into that store and put away, so that any reader of the folder, such as
    `chaintag train`, finds each task once and in its latest state.
    """

    def __init__(self, path: Path) -> None:
        self._path, self.annotations = path, AnnotationStore(path)
        self._read: dict[_FileVersion, list[Document]] = {}

    def documents(self, *, nested: bool) -> list[Document]:
        """Return the documents of every file. Only files that have changed are read again."""
        options = ReadOptions(nested=nested)
        versions, has_merged = self._versions(options), False
        for version in versions:
            file = version[0]
            if version not in self._read and not self.annotations.holds(Path(file)):
                corpus = read_corpus(file, options)
                if tasks := exported_tasks(file, corpus):
                    self.annotations.merge(tasks)
                    self._put_away(Path(file))
                    has_merged = True
                else:
                    self._read[version] = corpus.documents
        if has_merged:
            return self.documents(nested=nested)
        self._read = {
            version: self._read.get(version) or read_corpus(version[0], options).documents
            for version in versions
        }
        return [document for documents in self._read.values() for document in documents]

    def merged_exports(self) -> list[str]:
        """Return the names of the exports that have been merged."""
        return sorted(path.name for path in (self._path / MERGED_EXPORTS).glob("*"))

    def _versions(self, options: ReadOptions) -> list[_FileVersion]:
        try:
            files = expand_inputs([self._path])
        except NoFiles:
            files = []
        return [(file, tuple(map(stamp, files_read(file))), options) for file in files]

    def _put_away(self, export: Path) -> None:
        folder = self._path / MERGED_EXPORTS
        make_folder(folder)
        names = (f"{number}-{export.name}" if number > 1 else export.name for number in count(1))
        kept = next(folder / name for name in names if not stamp(folder / name))
        try:
            export.rename(kept)
        except OSError as error:
            cause = f"this export has been merged, but cannot be put away ({error.strerror})"
            raise DataError(cause, "Take it out of the folder", str(export)) from error
        log.info(f"Merged the tasks of {export} with the annotations, and moved it to {kept}")
