"""What the page needs of a task, be it labelling new text or reviewing old labels."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from chaintag.jobs.sentences import Sentence
from chaintag.schemes import Span
from chaintag.server.http.errors import HttpError
from chaintag.server.labelling.answers import Answers


class Task(ABC):
    """Sentences by their ids, and the answers to them. Only the event loop may call its methods."""

    answers: Answers
    sentences: dict[str, Sentence]
    types: dict[str, str]  # each with what it means, if that was said

    @abstractmethod
    def waiting(self) -> Iterator[str]:
        """Yield the ids of the sentences to ask about, best first. Some may have an answer."""

    @abstractmethod
    def has_given_tokens(self, sentence: Sentence) -> bool:
        """Return whether a sentence's tokens are its file's own, which its answer must keep."""

    @abstractmethod
    def first_spans(self, sentence: Sentence) -> list[Span]:
        """Return the entities that a sentence is shown with until it has been accepted."""

    @abstractmethod
    def details(self, id: str) -> dict[str, Any]:
        """Return what else the page shows with a sentence."""

    @abstractmethod
    def note_change(self, id: str) -> None:
        """Act on a sentence's answer, which has just been stored or withdrawn."""

    @abstractmethod
    def progress(self) -> dict[str, Any]:
        """Return what the page shows of the work so far, besides the counts of answers."""

    @abstractmethod
    def close(self) -> None:
        """End any work in the background."""

    def is_held_out(self, id: str) -> bool:
        """Return whether an answer to this sentence is kept from training."""
        return False

    def next_id(self) -> str | None:
        """Return the id of the best sentence that has no answer, if any is left."""
        return next((id for id in self.waiting() if id not in self.answers.by_id), None)

    def shown(self, id: str) -> Sentence:
        """Return a sentence. An answer that no longer fits the texts is shown without context."""
        sentence, answer = self.sentences.get(id), self.answers.by_id.get(id)
        if answer and (not sentence or answer.spans_in(sentence) is None):
            return answer.with_tokens()
        if not sentence:
            raise HttpError(404, "the texts have no such sentence. Reload the page")
        return sentence
