"""Signs that the connection with Label Studio is broken, since Label Studio shows none."""

from datetime import UTC, datetime

from chaintag.server.http.errors import HttpError
from chaintag.server.log import log
from chaintag.server.routes.replies import ConnectionStatus, Refusal

_KEPT_REFUSALS = 5
_PATIENCE = 3  # tasks that a person may open before submitting one


class Connection:
    """Keeps track of Label Studio's requests. Only the event loop may use it."""

    def __init__(self, *, expects_events: bool) -> None:
        self._expects_events = expects_events
        self._refusals: dict[tuple[str, str], Refusal] = {}
        self._refused = 0
        self._unanswered: set[int] = set()  # the hashes of the texts pre-labelled since an event

    def note_refusal(self, route: str, error: HttpError) -> None:
        """Keep a refusal for the page, and write it to the log, where Label Studio sends users."""
        status, detail = error.status, error.detail
        log.warning(f"warning: {route} refused a request ({status}): {detail}")
        earlier = self._refusals.pop((route, detail), None)
        count, time = earlier.count + 1 if earlier else 1, datetime.now(UTC).isoformat()
        latest = Refusal(route=route, status=status, detail=detail, count=count, time=time)
        others = list(self._refusals.items())[: _KEPT_REFUSALS - 1]
        self._refusals = dict([((route, detail), latest), *others])
        self._refused += 1

    def note_prelabelling(self, texts: list[str]) -> None:
        """Count a request as one task, since a batch is not a person opening each of its tasks."""
        if self._expects_events and len(self._unanswered) <= _PATIENCE:
            self._unanswered.update(map(hash, texts[:1]))

    def note_event(self) -> None:
        self._unanswered.clear()

    def status(self) -> ConnectionStatus:
        return ConnectionStatus(
            refusals=list(self._refusals.values()),
            refused=self._refused,
            is_silent=len(self._unanswered) > _PATIENCE,
        )
