"""A chat model as the teacher."""

import json
import logging
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from chaintag.document import Document, Entity
from chaintag.errors import DataError
from chaintag.formats.entity_strings import find_strings
from chaintag.training.teachers.chat_client import ChatClient, FailedReplyError
from chaintag.training.teachers.chat_prompt import opening_messages, reply_schema, strings_in
from chaintag.training.teachers.teacher import Answer, Teacher

DEFAULT_BUDGET = 50_000  # tokens of text

_AT_ONCE = 4  # requests
_MOST_FAILURES_IN_A_ROW = 10
_ENOUGH_REPLIES = 30  # to tell that most fail
_GRACE_SECONDS = 5.0  # for the replies that are under way when a run is stopped

_log = logging.getLogger("chaintag")


class ChatTeacher(Teacher):
    """A model behind OpenAI's chat API. `types` says what each type means.

    It reads a sentence at a time, so that an answer serves any later run that has that sentence.
    """

    reads = "sentences"

    def __init__(
        self, url: str, model: str, types: Mapping[str, str], labelled: Iterable[Document]
    ) -> None:
        types = dict(sorted(types.items()))  # so that their order is no new question
        self._client = ChatClient(url, model, reply_schema(types))
        self._opening = opening_messages(types, labelled)
        self.name, self.types = f"{model} at {self._client.host}", set(types)
        self.key = json.dumps(["chat", self._client.url, model, self._opening])
        self._spellings = {name.casefold(): name for name in types} | {name: name for name in types}
        self._counts, self._causes = Counter[str](), Counter[str]()
        self._failures_in_a_row, self._lock = 0, threading.Lock()
        self._errors: list[Exception] = []  # after one, no later file of a folder is sent

    def announce(self, budget: int, dev_tokens: int = 0) -> None:
        """Say how much text may go where, before any does."""
        more = f", and the {dev_tokens:,} of the dev data" * bool(dev_tokens)
        _log.info(f"Sending at most {budget:,} tokens of text (--budget){more} to {self.name}")

    def label(self, documents: Sequence[Document]) -> list[Answer]:
        answers: dict[int, Answer] = {}
        self.label_each(documents, answers.__setitem__, [False] * len(documents))
        return [answers[number] for number in range(len(documents))]

    def label_each(
        self,
        passages: Sequence[Document],
        keep: Callable[[int, Answer], None],
        failed_before: Sequence[bool],
    ) -> None:
        """Ask several questions at a time, and hand each answer to `keep` the moment it comes.

        A passage that has failed in an earlier run may fail again without stopping this one.
        """
        waiting, errors, stop = SimpleQueue[int](), self._errors, threading.Event()
        for number in range(len(passages)):
            waiting.put(number)

        def ask_next() -> None:
            number = waiting.get_nowait()
            try:
                keep(number, self._answer(passages[number], stop))
                self._count(None)
            except FailedReplyError as failure:
                keep(number, None)
                self._count(str(failure), is_new=not failed_before[number])

        def ask_until(is_done: Callable[[], bool]) -> None:
            try:
                with suppress(Empty):
                    while not (errors or is_done()):
                        ask_next()
            except Exception as error:
                errors.append(error)
                stop.set()

        def work() -> None:
            ask_until(stop.is_set)
            ended.release()

        # Until the first reply, one at a time: a wrong key then costs a single request.
        ask_until(lambda: self._client.has_replied)
        ended, running = threading.Semaphore(0), min(_AT_ONCE, waiting.qsize())
        for _ in range(running):  # daemons, so that an interrupt need not wait for a timeout
            threading.Thread(target=work, daemon=True).start()
        try:
            while running:
                running -= ended.acquire()
        finally:
            stop.set()
            while running and ended.acquire(timeout=_GRACE_SECONDS):
                running -= 1
        if errors:
            raise errors[0]

    def _answer(self, passage: Document, stop: threading.Event) -> list[Entity]:
        text = re.sub("[\ud800-\udfff]", "\ufffd", passage.text)  # which UTF-8 cannot hold
        reply = self._client.ask([*self._opening, {"role": "user", "content": text}], stop)
        if (strings := strings_in(reply)) is None:
            start = self._client.quoted(reply)
            raise FailedReplyError(f"the reply is not the JSON that was asked for ({start})")
        known = [
            string._replace(label=label)
            for string in strings
            if (label := self._type_of(string.label))
        ]
        entities, missing = find_strings(passage.text, known, passage.tokens)
        with self._lock:
            others = len(strings) - len(known)
            self._counts.update(strings=len(strings), missing=missing, others=others)
        return entities

    def _type_of(self, label: str) -> str | None:
        return self._spellings.get(label) or self._spellings.get(label.casefold())

    def _count(self, failure: str | None, is_new: bool = True) -> None:
        """Count a passage's outcome, and stop the run if most of them fail."""
        with self._lock:
            if failure:
                self._causes[failure] += 1
            if is_new:
                self._counts.update(asked=1, failed=bool(failure))
                self._failures_in_a_row = (self._failures_in_a_row + 1) * bool(failure)
            asked, failed = self._counts["asked"], self._counts["failed"]
            is_mostly = asked >= _ENOUGH_REPLIES and 2 * failed > asked
            if failure and (is_mostly or self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW):
                raise self.mostly_failed(failed, asked) from None

    @property
    def commonest_failure(self) -> str:
        """The cause that has left the most passages unlabelled."""
        return max(self._causes, key=self._causes.__getitem__, default="")

    def mostly_failed(self, failed: int, asked: int) -> DataError:
        """Return the error that ends a run in which too many passages fail."""
        cause = f"{failed:,} of {asked:,} passages got no usable reply: {self.commonest_failure}"
        remedy = "Check the server, or choose a larger model. The answers so far are kept"
        return DataError(cause, remedy, self._client.url)

    def report(self) -> None:
        """Log what has been used, and how many of the model's strings were of no use."""
        usage, counts = self._client.usage, self._counts
        used = f"{usage['prompt_tokens']:,} prompt and {usage['completion_tokens']:,} reply tokens"
        if usage["requests"] and not usage["prompt_tokens"]:
            used = "no count of tokens from the server"
        _log.info(f"{self.name}: {usage['requests']:,} requests, {used}")
        if counts["strings"]:
            _log.info(
                f"Of its {counts['strings']:,} strings, {counts['missing']:,} were not found in "
                f"their passage, and {counts['others']:,} had a type that was not asked for"
            )
