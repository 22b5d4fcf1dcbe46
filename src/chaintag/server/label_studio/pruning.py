"""Parsing a long request for predictions as it arrives, without what is of no use to us.

Each task comes with every prediction that it has ever had, so the requests grow without end.
"""

from typing import Any

import ijson

from chaintag.formats.source import MAX_DEPTH
from chaintag.server.http.errors import EarlyError
from chaintag.server.routes.bodies import MAX_BODY_BYTES

_TASK_DEPTH = 3  # the body, its list of tasks, and a task
_STEP = 1 << 16  # bytes that are parsed at once, while other requests wait
_DEEPER = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_TOO_LARGE = (
    f"the tasks' data is over the limit of {MAX_BODY_BYTES:,} bytes. Select fewer tasks at a time"
)


class TaskPruner:
    """Builds the body with nothing of each task but its `data`. The limit is on what is kept."""

    def __init__(self) -> None:
        self._events, self._body = ijson.sendable_list(), ijson.ObjectBuilder()
        self._parser = ijson.basic_parse_coro(self._events)
        self._depth, self._is_skipping = 0, False
        self._kept = self._unfinished = 0  # bytes; the second are of a string that the parser holds

    @property
    def size(self) -> int:
        """About how many bytes of the request are held."""
        return self._kept + self._unfinished

    def take(self, content: bytearray) -> bool:
        """Parse and remove the start of `content`, and return whether it had enough for a step."""
        # The parser reads a string anew with each step, so the steps grow with it, up to the limit.
        step = max(_STEP, min(self._unfinished, MAX_BODY_BYTES - self.size))
        if len(content) < step:
            return False
        self._parse(bytes(content[:step]))
        del content[:step]
        return True

    def finish(self, rest: bytearray) -> Any:
        """Parse the end of the request, and return what has been kept."""
        if rest:
            self._parse(bytes(rest))
        self._parse(b"")
        return getattr(self._body, "value", None)

    def _parse(self, part: bytes) -> None:
        try:
            self._parser.send(part) if part else self._parser.close()
        except (ijson.JSONError, ValueError) as error:  # whose message quotes the text
            raise EarlyError(400, "the body is not valid JSON in UTF-8") from error
        self._unfinished = 0 if self._events else self._unfinished + len(part)
        for event, value in self._events:
            if self._depth == _TASK_DEPTH and event in ("map_key", "end_map"):
                self._is_skipping = event == "map_key" and value != "data"
            self._depth += _DEEPER.get(event, 0)
            if self._depth > MAX_DEPTH:
                raise EarlyError(400, f"the body is nested deeper than {MAX_DEPTH} levels")
            if not self._is_skipping:
                self._body.event(event, value)
                self._kept += len(value.encode()) + 3 if isinstance(value, str) else 2
        self._events.clear()
        if self.size > MAX_BODY_BYTES:
            raise EarlyError(413, _TOO_LARGE)
