"""The routes that tag text."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

from fastapi import APIRouter

from chaintag.document import Document
from chaintag.errors import UsageError
from chaintag.formats import WRITERS
from chaintag.server.http.batching import Batcher
from chaintag.server.http.errors import HttpError
from chaintag.server.http.json_route import JsonRoute
from chaintag.server.http.queues import TaggingQueues, is_short
from chaintag.server.routes import replies
from chaintag.server.routes.bodies import (
    MAX_DETAILED_CHARACTERS,
    DoccanoBody,
    ExplainBody,
    ManyTexts,
    OneText,
    RedactBody,
    TagBody,
    TagOptions,
    entities_of,
)
from chaintag.server.updater import ModelUpdater
from chaintag.tagger import Tagger
from chaintag.tagger.inspection import explain

Result = TypeVar("Result")

_DETAIL_FACTOR = 50  # about how much more a detailed reply costs than plain tagging


class TaggingRoutes:
    def __init__(self, updater: ModelUpdater, queues: TaggingQueues) -> None:
        self._updater, self._queues, self._batcher = updater, queues, Batcher()

    def add_to(self, router: APIRouter) -> None:
        post = partial(router.add_api_route, methods=["POST"], route_class_override=JsonRoute)
        post("/tag", self.tag, response_model=replies.TaggedText | replies.TaggedTexts)
        post("/redact", self.redact, response_model=replies.RedactedText)
        post("/explain", self.explain, response_model=replies.ExplainedText)
        post("/doccano", self.doccano, response_model=replies.DoccanoEntities)

    async def tag(self, body: TagBody) -> dict[str, Any]:
        """Find the entities of `text`, or of each of `texts`."""
        if isinstance(body, ManyTexts):
            characters = sum(map(len, body.texts)) + len(body.texts)
            return await self._run(_cost(body, characters), partial(_tag_many, body))
        model, cost = self._updater.served, _cost(body, len(body.text))
        if body.fixed or not is_short(model, cost):
            return await self._run(cost, partial(_tag_one, body))
        document = await self._batcher.tag(
            model.tagger,
            body.text,
            min_confidence=body.min_confidence,
            recall_bias=body.recall_bias,
        )
        return _record(document, body, model.tagger)

    async def redact(self, body: RedactBody) -> dict[str, Any]:
        """Replace each entity with its label, as in `[PER]`. Some will be missed."""
        options: dict[str, Any] = dict(body) | {"fixed": entities_of(body.fixed)}
        return {"text": await self._run(len(body.text), lambda tagger: tagger.redact(**options))}

    async def explain(self, body: ExplainBody) -> dict[str, Any]:
        """Return each entity with the contributions that add up to its score, largest first."""
        span = (body.span.start, body.span.end) if body.span else None
        work = partial(
            explain, document=Document(body.text), recall_bias=body.recall_bias, span=span
        )
        entities = await self._run(_detailed_cost(len(body.text)), work)
        return {"text": body.text, "entities": entities}

    async def doccano(self, body: DoccanoBody) -> dict[str, Any]:
        """Return the entities for doccano's auto-labelling, with offsets in UTF-16 units."""

        def record(tagger: Tagger) -> dict[str, Any]:
            [line] = WRITERS["doccano-relations"]([tagger.tag(**dict(body))])
            return {"entities": json.loads(line)["entities"]}

        return await self._run(len(body.text), record)

    async def _run(self, cost: int, work: Callable[[Tagger], Result]) -> Result:
        return await self._queues.run(self._updater.served, cost, work)


def _detailed_cost(characters: int) -> int:
    if characters > MAX_DETAILED_CHARACTERS:
        raise HttpError(
            413,
            f"marginals, nbest and explanations are limited to {MAX_DETAILED_CHARACTERS:,} "
            "characters, where each labelling counts them again. Send less text, or ask for fewer",
        )
    return characters * _DETAIL_FACTOR


def _cost(body: OneText | ManyTexts, characters: int) -> int:
    copies = body.marginals + (body.nbest or 0)
    if copies and body.fixed:
        raise UsageError("marginals and nbest do not go with fixed. Ask for them apart")
    return _detailed_cost(characters * copies) if copies else characters


def _tag_one(body: OneText, tagger: Tagger) -> dict[str, Any]:
    document = tagger.tag(
        body.text,
        fixed=entities_of(body.fixed),
        min_confidence=body.min_confidence,
        recall_bias=body.recall_bias,
    )
    return _record(document, body, tagger)


def _tag_many(body: ManyTexts, tagger: Tagger) -> dict[str, Any]:
    documents = tagger.tag_many(
        body.texts,
        fixed=None if body.fixed is None else map(entities_of, body.fixed),
        min_confidence=body.min_confidence,
        recall_bias=body.recall_bias,
    )
    return {"documents": [_record(document, body, tagger) for document in documents]}


def _record(document: Document, options: TagOptions, tagger: Tagger) -> dict[str, Any]:
    record = document.to_dict()
    if options.marginals:
        record["marginals"] = list(map(asdict, tagger.marginals(document.text)))
    if options.nbest:
        record["nbest"] = list(map(asdict, tagger.nbest(document.text, options.nbest)))
    return record
