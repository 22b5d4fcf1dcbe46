"""Requests to a server with OpenAI's chat API: the key, retries, and what the server lacks."""

import json
import logging
import math
import os
import re
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from chaintag.errors import DataError, UsageError, missing_extra

_KEY, _TIMEOUT = "CHAINTAG_TEACHER_KEY", "CHAINTAG_TEACHER_TIMEOUT"
_DEFAULT_TIMEOUT = 120.0  # seconds
_LONGEST_REPLY = 4096  # of the model's tokens, which leaves it room to reason
_BACKOFF = (0.25, 1.0, 3.0)  # seconds before each retry after a server's error
_RATE_LIMIT_BACKOFF = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)  # and after a 429 that names no time
_LONGEST_WAIT = 300.0
_ANY_JSON = {"type": "json_object"}


class FailedReplyError(Exception):
    """One passage got no usable reply. Others still may."""


class ChatClient:
    """Asks one model at one URL for JSON. It is safe to share between threads.

    A failure that every request would meet, such as a wrong key, is a DataError.
    """

    def __init__(self, url: str, model: str, schema: dict[str, Any]) -> None:
        self.url, self.host = _checked_url(url)
        self.usage: Counter[str] = Counter()  # requests, prompt_tokens and completion_tokens
        self.has_replied = False
        self._model, self._key, self._timeout = model, _key(), _timeout()
        self._lock, self._resume_at = threading.Lock(), 0.0
        described = {"name": "entities", "strict": True, "schema": schema}
        self._options: dict[str, Any] = {
            "temperature": 0,
            "max_tokens": _LONGEST_REPLY,
            "response_format": {"type": "json_schema", "json_schema": described},
        }
        try:
            import openai
        except ImportError as error:
            raise missing_extra("chat", "A chat model as the teacher") from error
        # No proxy and no redirect, so that text goes to this URL alone.
        transport = openai.DefaultHttpxClient(
            trust_env=False, follow_redirects=False, event_hooks={"request": [self._set_headers]}
        )
        self._client = openai.OpenAI(
            api_key="unused",
            base_url=self.url,
            timeout=self._timeout,
            max_retries=0,  # ours make all threads wait together, and are counted
            http_client=transport,
        )

    def _set_headers(self, request: Any) -> None:
        """Replace all headers, since the library takes some from OpenAI's environment variables.

        The library thus never holds the key, and cannot log it.
        """
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": "chaintag",
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.read())),
                **({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            }
        )

    def ask(self, messages: list[Any], stop: threading.Event) -> str:
        """Return the content of the model's reply. Once `stop` is set, nothing more is sent."""
        import openai

        after_error, after_limit = iter(_BACKOFF), iter(_RATE_LIMIT_BACKOFF)
        while not stop.wait(max(0, self._resume_at - time.monotonic())):
            if time.monotonic() < self._resume_at:  # another thread was told to wait longer
                continue
            with self._lock:
                options = dict(self._options)
                self.usage["requests"] += 1
            try:
                body = {"model": self._model, "messages": messages, **options}
                reply = self._client.post("/chat/completions", body=body, cast_to=bytes)
                return self._content(reply)
            except openai.APITimeoutError:  # not sent again, since it may be paid for
                cause = f"no reply within {self._timeout:g} s, which {_TIMEOUT} sets"
                raise FailedReplyError(cause) from None
            except openai.APIConnectionError as error:
                cause = f"no connection ({self.quoted(str(error.__cause__ or error))})"
                wait = next(after_error, None)
                if wait is None and not self.has_replied:
                    raise self._error(cause, "Check the URL, and that the server runs") from None
            except openai.APIStatusError as error:
                status, text = error.status_code, error.response.text
                cause = f"HTTP {status} ({self.quoted(text)})"
                self._refuse_if_lasting(status, text, cause)
                if self._does_without(options, status, text):
                    continue
                is_passing = status in (408, 409) or status >= 500
                wait = next(after_error, None) if is_passing else None
                if status == 429 and (wait := next(after_limit, None)) is None:
                    raise self._error(cause, "Run it again later: answers are kept") from None
                if wait and (status == 429 or "retry-after" in error.response.headers):
                    self._pause(_retry_after(error.response.headers, wait), cause)
                    continue
            if wait is None:
                raise FailedReplyError(cause)
            stop.wait(wait)
        raise FailedReplyError("the run was stopped")

    def quoted(self, text: str) -> str:
        """Return the start of what a server has said, without the key, which some repeat."""
        for spelling in (self._key, json.dumps(self._key)[1:-1]) if self._key else ():
            text = text.replace(spelling, "[key]")
        return " ".join(text.split())[:200]

    def _content(self, body: bytes) -> str:
        try:
            reply = json.loads(body)
            with self._lock, suppress(LookupError, TypeError):
                for kind in ("prompt_tokens", "completion_tokens"):
                    self.usage[kind] += reply["usage"][kind]
            choice = reply["choices"][0]
            content, ending = choice["message"]["content"], choice.get("finish_reason")
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            start = self.quoted(body.decode(errors="replace"))
            raise FailedReplyError(f"the reply is no chat completion ({start})") from None
        self.has_replied = True
        if ending in ("length", "content_filter"):
            raise FailedReplyError(f"the reply was cut off ({ending})")
        if not isinstance(content, str):
            raise FailedReplyError("the reply has no text")
        return content

    def _refuse_if_lasting(self, status: int, text: str, cause: str) -> None:
        if status in (401, 403):
            raise self._error(cause, f"Set {_KEY} to a key that this server accepts") from None
        if 300 <= status < 400:
            remedy = "Redirects are not followed. If you trust the new URL, name that one"
            raise self._error(cause, remedy) from None
        if status == 402 or "insufficient_quota" in text:
            raise self._error(cause, "Add credit, and run it again: answers are kept") from None
        lacks_model = r"(?i)(invalid|unknown) model|model.{0,80}(not.found|not exist)"
        if status in (404, 405) or re.search(lacks_model, text):
            remedy = f"Check the model's name, {self._model}, and the URL, which often ends in /v1"
            raise self._error(cause, remedy) from None

    def _does_without(self, sent: dict[str, Any], status: int, text: str) -> bool:
        """Give up an option that the server has refused. Return whether to ask again."""
        names_format = re.search(r"(?i)response.format|json.(schema|object)", text)
        is_refusal = status in (400, 422)
        named = [name for name in ("temperature", "max_tokens") if name in sent and name in text]
        refuses_format = names_format or (is_refusal and not self.has_replied)
        with self._lock:
            if sent != self._options:  # another thread has just done so
                return True
            if is_refusal and named and not names_format:
                del self._options[named[0]]
            elif refuses_format and sent.get("response_format") == _ANY_JSON:
                del self._options["response_format"]
            elif refuses_format and "response_format" in sent:
                self._options["response_format"] = _ANY_JSON
                note = f"{self.host} refuses the JSON schema, so it is left out"
                logging.getLogger("chaintag").info(note)
            return sent != self._options

    def _pause(self, seconds: float, cause: str) -> None:
        if seconds > _LONGEST_WAIT:
            remedy = f"It asks for a wait of {seconds:,.0f} s. Run it again then: answers are kept"
            raise self._error(cause, remedy) from None
        with self._lock:
            self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def _error(self, cause: str, remedy: str) -> DataError:
        return DataError(cause, remedy, self.url)


def _checked_url(url: str) -> tuple[str, str]:
    """Return the API's base URL and its host. The URL is not quoted, as it may hold a secret."""
    try:
        parts = urlsplit(url)
        is_sound = bool(parts.hostname) and parts.port != 0 and not re.search(r"[\0- \x7f]", url)
    except ValueError:
        is_sound = False
    if not is_sound:
        raise UsageError("the teacher's URL is malformed. Write it as http://localhost:11434/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UsageError(f"the teacher's URL takes no password and no query. Put a key in {_KEY}")
    return url.rstrip("/").removesuffix("/chat/completions"), parts.netloc


def _key() -> str:
    key = os.environ.get(_KEY, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{_KEY} has characters that no key has. Set it again")
    return key


def _timeout() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get(_TIMEOUT) or _DEFAULT_TIMEOUT)) < math.inf:
            return seconds
    raise UsageError(f"{_TIMEOUT} is a number of seconds above 0")


def _retry_after(headers: Any, default: float) -> float:
    """Return the seconds that the header Retry-After asks for, as a number or as a date."""
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return parsedate_to_datetime(str(value)).timestamp() - time.time()
    return default
