"""The task of going through the labels that are probably wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from chaintag.document import Document
from chaintag.errors import ChaintagError, warn
from chaintag.formats import ReadOptions
from chaintag.jobs.checking.suspects import find_suspects, with_tokens
from chaintag.jobs.sentences import Sentence, sentences_in
from chaintag.schemes import Span
from chaintag.server.labelling.answers import Answers, digest
from chaintag.server.labelling.corrected_data import CorrectedData
from chaintag.server.labelling.task import Task
from chaintag.training.data.sources import read_labelled
from chaintag.util.files import make_folder

ANSWERS = ".review"  # hidden, so that no reader counts those sentences again


class Review(Task):
    """The task of reviewing suspect sentences in order. A search reaches all the others."""

    def __init__(self, data: Sequence[str], reading: ReadOptions, folder: Path, modes: int) -> None:
        documents = read_labelled(data, reading)
        _refuse_unknown_tags(documents)
        split = with_tokens(documents, nested=reading.nested)
        self._data = CorrectedData(documents, split, folder, modes)
        saved = folder / ANSWERS
        if not saved.exists() and (taken := [path for path in self._data.paths if path.exists()]):
            raise ChaintagError(f"{taken[0]}: this would be replaced. Choose another folder")
        self.sentences, seen = {}, Counter[tuple[str, str]]()
        for sentence in sentences_in(split):
            key = self._data.path_of(sentence).name, sentence.text
            seen[key] += 1
            self.sentences[digest(key, seen[key])] = sentence
        ids = {(id(one.document), one.number): key for key, one in self.sentences.items()}
        self._suspects = {
            ids[id(suspect.sentence.document), suspect.sentence.number]: suspect
            for suspect in find_suspects(split)
        }
        self.types = dict.fromkeys(sorted({e.label for d in split for e in d.entities}), "")
        make_folder(saved)
        self.answers = Answers(saved, modes)
        if lost := sum(not self._apply(key) for key in self.answers.by_id):
            warn(f"{folder}: answers that no longer fit the data, and are not applied: {lost:,}")
        self._data.write()

    def has_given_tokens(self, sentence: Sentence) -> bool:
        return False  # the answers are never trained on, so their text is enough

    def waiting(self) -> Iterator[str]:
        return iter(self._suspects)

    def first_spans(self, sentence: Sentence) -> list[Span]:
        return sentence.spans

    def details(self, id: str) -> dict[str, Any]:
        suspect = self._suspects.get(id)
        return {"suggestion": suspect and [span._asdict() for span in suspect.spans]}

    def note_change(self, id: str) -> None:
        self._apply(id)
        self._data.write()

    def progress(self) -> dict[str, Any]:
        left = len(self._suspects.keys() - self.answers.by_id.keys())
        counts = {"suspects": len(self._suspects), "left": left}
        return {"review": counts | {"corrected": self._data.corrected}}

    def close(self) -> None:
        self._data.write()

    def _apply(self, id: str) -> bool:
        """Bring the corrected data in line with an answer. Return whether that fits the data."""
        sentence, answer = self.sentences.get(id), self.answers.by_id.get(id)
        if not sentence:
            return False
        spans = answer.spans_in(sentence) if answer and not answer.is_skipped else sentence.spans
        self._data.correct(sentence, sentence.spans if spans is None else spans)
        return spans is not None


def _refuse_unknown_tags(documents: list[Document]) -> None:
    for document in documents:
        if document.tokens and None in (document.tokens.source_tags or ()):
            cause = "some tags are unknown, and the corrected data could not keep them so"
            raise document.error(cause, "List the suspects with chaintag check instead")
