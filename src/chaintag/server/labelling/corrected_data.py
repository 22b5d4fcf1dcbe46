"""A copy of a data set, with the corrections that a person has made."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from chaintag.core.nesting import in_order, levels_of
from chaintag.document import Document, Entity, without_overlaps
from chaintag.formats.writers.columns import write_conll
from chaintag.jobs.sentences import Sentence
from chaintag.schemes import Span
from chaintag.server.labelling.records import line_of
from chaintag.tagger.batches import with_entities
from chaintag.util.files import atomic_write, encoded, remove_temporaries


class CorrectedData:
    """Each input has a file in the folder: CoNLL if it had columns, and otherwise JSONL."""

    def __init__(
        self, documents: Sequence[Document], split: Sequence[Document], folder: Path, modes: int
    ) -> None:
        """Plan the files. `split` has the same documents with the tokens that corrections count."""
        self._modes, self._by_source = modes, dict[str, Path]()
        self._files = defaultdict[Path, list[tuple[Document, Document]]](list)
        for document, with_tokens in zip(documents, split, strict=True):
            if document.source not in self._by_source:
                names = (folder / _name(document, number) for number in count(1))
                self._by_source[document.source] = next(n for n in names if n not in self._files)
            self._files[self._by_source[document.source]].append((document, with_tokens))
        self.paths = list(self._files)
        self._corrections = defaultdict[int, dict[int, list[Span]]](dict)  # by document, sentence
        self._unwritten = set(self.paths)
        remove_temporaries(folder, self.paths)

    @property
    def corrected(self) -> int:
        """The number of sentences whose labels differ from the input's."""
        return sum(map(len, self._corrections.values()))

    def path_of(self, sentence: Sentence) -> Path:
        return self._by_source[sentence.document.source]

    def correct(self, sentence: Sentence, spans: list[Span]) -> None:
        corrections = self._corrections[id(sentence.document)]
        if corrections.pop(sentence.number, sentence.spans) != spans:
            self._unwritten.add(self.path_of(sentence))
        if spans != sentence.spans:
            corrections[sentence.number] = spans

    def write(self) -> None:
        """Write the files that have changed."""
        for path in sorted(self._unwritten):
            documents = [self._corrected(*pair) for pair in self._files[path]]
            pieces: Iterable[bytes] = map(line_of, documents)
            if path.suffix == ".conll":
                levels = max(len(levels_of(document.entities)) for document in documents)
                pieces = map(encoded, write_conll(documents, max(levels, 1)))
            with atomic_write(path, self._modes) as file:
                file.writelines(pieces)
            self._unwritten.remove(path)

    def _corrected(self, document: Document, split: Document) -> Document:
        """Replace the changed entities. Inner ones stay, unless a new one crosses them."""
        entities = document.entities
        for number, spans in self._corrections.get(id(split), {}).items():
            sentence = Sentence(split, number)
            gone = [sentence.entity(span) for span in sentence.spans if span not in spans]
            new = [sentence.entity(span) for span in spans if span not in sentence.spans]
            # An entity of the input may have white space at its edges, which the page's has not.
            outer = without_overlaps(entities)
            removed = [e for e in outer if any(e.start <= g.start < e.end for g in gone)]
            kept = [e for e in entities if e not in removed and not any(_cross(e, n) for n in new)]
            entities = in_order([*new, *kept])
        return document if entities is document.entities else with_entities(document, entities)


def _cross(a: Entity, b: Entity) -> bool:
    return a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end


def _name(document: Document, number: int) -> str:
    """Return the name of the file for a document's input, with any number above 1."""
    ending = ".conll" if document.tokens and len(document.tokens.lines) else ".jsonl"
    stem = Path(document.source).name.removesuffix(".gz").removesuffix(ending).lstrip(".")
    return f"{stem}{f'-{number}' if number > 1 else ''}{ending}"
