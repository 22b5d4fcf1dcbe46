"""Short texts that arrive together are tagged together, as most of a short call is overhead."""

import asyncio
from typing import NamedTuple

from chaintag.document import Document
from chaintag.tagger import Tagger


class _Call(NamedTuple):
    """What the texts of a batch have in common."""

    tagger: Tagger
    min_confidence: float
    recall_bias: float


class Batcher:
    """Gathers the texts of one turn of the event loop, so that none waits for others to come."""

    def __init__(self) -> None:
        self._waiting: dict[_Call, dict[asyncio.Future[Document], str]] = {}

    def tag(
        self, tagger: Tagger, text: str, *, min_confidence: float, recall_bias: float
    ) -> asyncio.Future[Document]:
        loop, call = asyncio.get_running_loop(), _Call(tagger, min_confidence, recall_bias)
        if call not in self._waiting:
            self._waiting[call] = {}
            loop.call_soon(self._tag_waiting, call)
        future = loop.create_future()
        self._waiting[call][future] = text
        return future

    def _tag_waiting(self, call: _Call) -> None:
        texts = {
            future: text
            for future, text in self._waiting.pop(call).items()
            if not future.cancelled()
        }
        try:
            documents = call.tagger.tag_many(
                texts.values(), min_confidence=call.min_confidence, recall_bias=call.recall_bias
            )
            for future, document in zip(texts, documents, strict=True):
                future.set_result(document)
        except Exception as error:
            for future in texts:
                if not future.done():
                    future.set_exception(error)
