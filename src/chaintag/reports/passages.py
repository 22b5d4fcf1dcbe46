"""The stretches of text that a score report shows: sentences, or parts of long ones."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

from chaintag.core.nesting import Piece, pieces
from chaintag.document import Document, Entity
from chaintag.evaluation.matching import sentence_starts
from chaintag.evaluation.mistakes import Mistake, mistaken_strings
from chaintag.evaluation.outcomes import Kind, Outcome

PASSAGES_OF_A_KIND = 400
PASSAGES_OF_A_MISTAKE = 100
# In characters: how far apart a passage's entities may be, and the text shown on each side.
_REACH = 300
_CONTEXT = 150
_LONGEST = 1000  # binds only where an entity, or a chain of overlapping ones, is huge


@dataclass(frozen=True)
class Passage:
    """`document.text[start:end]`, with the outcomes of all the entities in it."""

    document: Document
    document_number: int
    sentence_number: int
    start: int
    end: int
    is_cut_before: bool
    is_cut_after: bool
    outcomes: list[Outcome]

    @property
    def errors(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.kind is not Kind.CORRECT]

    @property
    def mistaken(self) -> set[Entity]:
        return {entity for error in self.errors for entity in error.entities}

    @property
    def mistakes(self) -> list[Mistake]:
        return list(dict.fromkeys(each for e in self.errors for each in mistaken_strings(e)))

    @property
    def gold(self) -> list[Piece]:
        return self._pieces("gold")

    @property
    def predicted(self) -> list[Piece]:
        return self._pieces("predicted")

    def _pieces(self, side: str) -> list[Piece]:
        entities = filter(None, (getattr(outcome, side) for outcome in self.outcomes))
        shown = pieces(self.document.text, entities, self.start, self.end)
        return [Piece("…" * self.is_cut_before), *shown, Piece("…" * self.is_cut_after)]


def passages(document: Document, number: int, outcomes: Sequence[Outcome]) -> Iterator[Passage]:
    """Yield passages that show each of a document's outcomes exactly once."""
    text = document.text
    edges = [*sentence_starts(document), len(text)]
    groups = list(_groups(outcomes, edges))
    # Context stops at the neighbours' entities, which would otherwise appear unmarked.
    limits = [group[0].start for group in groups] + [len(text)]
    previous_end = 0
    for group, limit in zip(groups, limits[1:], strict=True):
        first, last = group[0].start, min(max(outcome.end for outcome in group), len(text))
        sentence = bisect_right(edges, first)
        opening, closing = edges[sentence - 1], edges[bisect_left(edges, last)]
        start = max(opening, first - _CONTEXT, previous_end)
        end = min(closing, last + _CONTEXT, limit, start + _LONGEST)
        is_cut_before, is_cut_after = start > opening, end < closing
        while end > last and text[end - 1].isspace():
            end -= 1
        shown = [outcome for outcome in group if outcome.start < end]
        yield Passage(document, number, sentence, start, end, is_cut_before, is_cut_after, shown)
        previous_end = last


def _groups(outcomes: Sequence[Outcome], edges: Sequence[int]) -> Iterator[list[Outcome]]:
    group: list[Outcome] = []
    end = stop = 0
    for outcome in outcomes:
        if outcome.start >= max(end, stop):
            if group:
                yield group
            group = []
            stop = min(outcome.start + _REACH, edges[bisect_right(edges, outcome.start)])
        group.append(outcome)
        end = max(end, outcome.end)
    if group:
        yield group


def most_telling(candidates: Iterable[Passage], frequent: Container[Mistake]) -> list[Passage]:
    """Choose passages, the most confident errors first and the faultless last.

    Room is kept for every kind of error, and for each of the `frequent` mistakes.
    """
    taken: Counter[Kind | Mistake] = Counter()
    chosen = []
    for passage in sorted(candidates, key=_urgency, reverse=True):
        kinds = {error.kind for error in passage.errors} or {Kind.CORRECT}
        mistakes = [mistake for mistake in passage.mistakes if mistake in frequent]
        has_room = any(taken[kind] < PASSAGES_OF_A_KIND for kind in kinds)
        if has_room or any(taken[mistake] < PASSAGES_OF_A_MISTAKE for mistake in mistakes):
            taken.update([*kinds, *mistakes])
            chosen.append(passage)
    return chosen


def _urgency(passage: Passage) -> float:
    predictions = [error.predicted for error in passage.errors]
    return max(((each and each.confidence) or 0 for each in predictions), default=-1)
