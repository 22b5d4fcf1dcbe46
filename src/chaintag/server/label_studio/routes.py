"""The routes that Label Studio calls."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from chaintag.document import Document
from chaintag.errors import ChaintagError
from chaintag.server.http.errors import HttpError
from chaintag.server.http.json_route import JsonRoute
from chaintag.server.http.queues import MAX_QUEUED, TaggingQueues, WorkQueue
from chaintag.server.label_studio.connection import Connection
from chaintag.server.label_studio.events import changes_in
from chaintag.server.label_studio.interface import LabellingInterface
from chaintag.server.label_studio.messages import StudioEvent, StudioSetup, StudioTasks
from chaintag.server.label_studio.pruning import TaskPruner
from chaintag.server.retraining.folder_retrainer import FolderRetrainer
from chaintag.server.updater import ModelUpdater
from chaintag.tagger import Tagger
from chaintag.tagger.inspection import certainties


class LabelStudioRoutes:
    """Pre-labels tasks, and with a retrainer takes annotations.

    Refusals are logged, so none may quote a text.
    """

    def __init__(
        self, updater: ModelUpdater, queues: TaggingQueues, connection: Connection
    ) -> None:
        self._updater, self._queues, self._connection = updater, queues, connection
        self._events = WorkQueue(threads=1, capacity=MAX_QUEUED)  # so that they apply in order
        self._last_interface = LabellingInterface()

    def add_to(self, router: APIRouter) -> None:
        connection = self._connection

        class WatchedRoute(JsonRoute):
            def refuse(self, error: HttpError) -> Response:
                connection.note_refusal(self.path, error)
                return error.reply()

        class PrunedRoute(WatchedRoute):
            make_pruner = TaskPruner

        post = partial(router.add_api_route, methods=["POST"], route_class_override=WatchedRoute)
        post("/label-studio/setup", self.setup)
        post("/label-studio/predict", self.predict, route_class_override=PrunedRoute)
        post("/label-studio/webhook", self.webhook)

    async def setup(self, body: StudioSetup) -> dict[str, Any]:
        """Check a project's labelling interface, and say which model would label for it."""
        self._interface(body.label_config)
        return {"model_version": self._updater.served.version}

    async def predict(self, body: StudioTasks) -> dict[str, Any]:
        """Pre-label tasks. Those with the lowest `score` are most worth labelling."""
        interface, model = self._interface(body.label_config), self._updater.served
        documents = [Document(interface.text_in(task.data)) for task in body.tasks]

        def predictions(tagger: Tagger) -> list[dict[str, Any]]:
            regions = map(interface.regions, tagger.tag_many(documents))
            return [
                {"result": result, "score": score, "model_version": model.version}
                for result, score in zip(regions, certainties(tagger, documents), strict=True)
            ]

        cost = 2 * sum(len(document.text) + 1 for document in documents)
        results = await self._queues.run(model, cost, predictions)
        self._connection.note_prelabelling([document.text for document in documents])
        return {"results": results, "model_version": model.version}

    async def webhook(self, body: StudioEvent) -> dict[str, Any]:
        """Store an event's changes to the annotations, and only then answer. Training follows."""
        self._connection.note_event()
        if not (retrainer := self._updater.retrainer):
            raise HttpError(409, "this service keeps no annotations. Start it with --learn DIR")
        await self._events.run(partial(self._apply, body, retrainer))
        return {"status": "ok"}

    def _interface(self, config: str | None) -> LabellingInterface:
        """Return the labelling interface of a request, or the last one seen if it has none."""
        if not config:
            return self._last_interface
        self._last_interface = interface = LabellingInterface.parse(config)
        return interface

    def _apply(self, event: StudioEvent, retrainer: FolderRetrainer) -> None:
        interface = self._interface(event.project.label_config if event.annotation else None)
        changes = changes_in(event, interface)
        try:
            with retrainer.annotations.project(event.project) as tasks:
                for change in changes:
                    change(tasks)
        except (ChaintagError, OSError) as error:
            raise HttpError(503, f"the change was not stored: {error}") from error
        finally:
            # Even an event without changes can rename a folder that a training is reading.
            retrainer.retrain()
