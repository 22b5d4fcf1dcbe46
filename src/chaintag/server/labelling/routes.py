"""The routes that the labelling page calls. Spans count a sentence's tokens, never characters."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import Field

from chaintag.document import Document
from chaintag.errors import ChaintagError
from chaintag.jobs.sentences import Sentence
from chaintag.schemes import Span
from chaintag.server.http.errors import HttpError
from chaintag.server.http.json_route import JsonRoute
from chaintag.server.labelling.answers import Answer
from chaintag.server.labelling.task import Task
from chaintag.server.labelling.views import summary, view
from chaintag.server.routes.bodies import FixedSpans, Strict

_LISTED = 30  # sentences that a search gives


class SentenceBody(Strict):
    id: str | None = Field(None, description="By default, the best one that has no answer.")


class AnswerBody(Strict):
    id: str
    verdict: Literal["accept", "skip", "withdraw"]
    spans: FixedSpans = Field([], description="With `start` and `end` in tokens.")
    revision: str | None = Field(None, description="Of the answer that this one replaces.")


class SearchBody(Strict):
    query: str = Field(max_length=200)


class ProgressBody(Strict):
    answers: int = Field(0, ge=0, description="How many of the latest answers to list.")


class LabellingRoutes:
    """The page's routes. They run one at a time, so two tabs cannot interleave their answers."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._casefolded = {
            id: _casefolded(sentence.text) for id, sentence in task.sentences.items()
        }

    def add_to(self, router: APIRouter) -> None:
        post = partial(router.add_api_route, methods=["POST"], route_class_override=JsonRoute)
        for route in (self.sentence, self.answer, self.search, self.progress):
            post(f"/{route.__name__}", route)

    async def sentence(self, body: SentenceBody) -> dict[str, Any]:
        """Return a sentence with its context and its spans, or null when none is left."""
        id = body.id or self._task.next_id()
        return {"sentence": id and view(self._task, id), "types": list(self._task.types.items())}

    async def answer(self, body: AnswerBody) -> dict[str, Any]:
        """Store an answer, and give the next sentence. Sending it again changes nothing."""
        task = self._task
        earlier, answer = task.answers.by_id.get(body.id), self._answer(body)
        before, after = earlier and earlier.revision, answer and answer.revision
        if before not in (body.revision, after):
            raise HttpError(409, "this sentence was answered in another tab meanwhile")
        try:
            if before != after:
                task.answers.put(body.id, answer)
            task.note_change(body.id)
        except ChaintagError as error:
            raise HttpError(507, str(error)) from error
        return {"revision": after, **await self.sentence(SentenceBody(id=None))}

    async def search(self, body: SearchBody) -> dict[str, Any]:
        """Return the sentences that hold a string in any case, whole-word matches first."""
        query, answers = _casefolded(body.query), self._task.answers.by_id
        ids = [id for id, text in self._casefolded.items() if query in text] if query else []
        is_whole = re.compile(rf"(?<!\w){re.escape(query)}(?!\w)").search
        ids.sort(key=answers.__contains__)
        best = list(islice((id for id in ids if is_whole(self._casefolded[id])), _LISTED))
        listed = list(dict.fromkeys(best + ids[:_LISTED]))[:_LISTED]
        return {"count": len(ids), "sentences": [summary(self._task, id) for id in listed]}

    async def progress(self, body: ProgressBody) -> dict[str, Any]:
        """Return the counts of answers, the latest answers, and the state of the task."""
        task = self._task
        accepted, latest = task.answers.accepted, reversed(task.answers.by_id)
        types = Counter(e.label for answer in accepted for e in answer.sentence.entities)
        return {
            "accepted": len(accepted),
            "held_out": sum(answer.is_held_out for answer in accepted),
            "skipped": len(task.answers.by_id) - len(accepted),
            "entities": [types[name] for name in task.types],
            "answers": [summary(task, id) for id in islice(latest, min(body.answers, 1 << 30))],
            **task.progress(),
        }

    def _answer(self, body: AnswerBody) -> Answer | None:
        if body.verdict == "withdraw":
            return None
        task, is_skipped = self._task, body.verdict == "skip"
        sentence, earlier = task.shown(body.id), task.answers.by_id.get(body.id)
        alone = sentence.excerpt()
        spans = [] if is_skipped else sorted(Span(s.start, s.end, s.label) for s in body.spans)
        self._check(spans, alone)
        labelled = Document(alone.text, list(map(alone.entity, spans)))
        if earlier:
            tokens = earlier.sentence.tokens and alone.document.tokens
            labelled = replace(labelled, tokens=tokens, meta=earlier.sentence.meta)
            return replace(earlier, sentence=labelled, is_skipped=is_skipped)
        if task.has_given_tokens(sentence):
            labelled = replace(labelled, tokens=alone.document.tokens)
        order = task.answers.next_order
        return Answer(body.id, labelled, is_skipped, task.is_held_out(body.id), order)

    def _check(self, spans: list[Span], sentence: Sentence) -> None:
        length = len(sentence.words)
        for start, end, label in spans:
            if label not in self._task.types:
                raise HttpError(422, f"{label[:40]!r} is not one of the types. Reload the page")
            if not start < end <= length:
                raise HttpError(422, f"the span {start}-{end} does not lie in {length} tokens")
        if any(a.end > b.start for a, b in pairwise(spans)):
            raise HttpError(422, "two spans overlap. Remove one")


def _casefolded(text: str) -> str:
    return " ".join(text.casefold().split())
