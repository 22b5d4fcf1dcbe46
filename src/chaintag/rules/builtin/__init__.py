"""The built-in rules: a regular expression finds candidates, and a library confirms them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.core.token_batch import TokenBatch
from chaintag.errors import UsageError
from chaintag.features.patterns import compile_regex
from chaintag.rules.builtin import addresses, dates, numbers, phones
from chaintag.rules.builtin.ascii_text import AsciiText, Detector, Span

_PLAIN: dict[str, Callable[[], Detector]] = {
    "email": addresses.email,
    "url": addresses.url,
    "ip": addresses.ip,
    "phone": phones.phone,
    "card": numbers.card,
    "iban": numbers.iban,
    "ssn": numbers.ssn,
    "date": dates.date,
}
_WITH_ARGUMENT: dict[str, Callable[[str], Detector]] = {
    "phone": phones.phone,
    "id": numbers.national_id,
}

# What redaction always removes, and what a model never stores.
PERSONAL_TYPES = ("EMAIL", "URL", "IP", "CARD", "IBAN", "SSN", "PHONE")
# The type of each detector of `personal_data`.
PERSONAL_LABELS = (*PERSONAL_TYPES, "PHONE")

_REGION = 3000  # characters that take as long to search as a search takes to start
_UUID, _UUID_LENGTH = re.compile(rb"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"), 36


def detector_named(source: str) -> Detector:
    """Return the detector of a built-in rule, such as "email", "phone:GB" or "id:nl.bsn"."""
    name, _, argument = source.partition(":")
    if argument and name in _WITH_ARGUMENT:
        return _WITH_ARGUMENT[name](argument)
    if argument or name not in _PLAIN:
        choices = ", ".join([*_PLAIN, "phone:REGION", "id:NAME"])
        raise UsageError(f"there is no rule builtin:{source}. Choose from {choices}")
    return _PLAIN[name]()


class Detectors:
    """Several detectors, which search a batch together."""

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._detectors = [(compile_regex(d.candidates.encode()), d.confirm) for d in detectors]
        self._any = compile_regex("|".join(f"(?:{d.candidates})" for d in detectors).encode())

    def matches(self, batch: TokenBatch) -> Offsets:
        """Return [matches, 3]: the start and end in the batch's characters, and the detector.

        Matches may overlap, also those of one detector.
        """
        view = AsciiText(batch)
        rows = [
            (*span, number)
            for region in self._regions(view.text)
            for number, (regex, confirm) in enumerate(self._detectors)
            for candidate in regex.finditer(view.text, *region)
            for span in confirm(view.text, *candidate.span())
            if not _is_in_uuid(view.text, *span)
        ]
        found = np.array(rows, np.int64).reshape(-1, 3)
        if rows:
            found[:, 0], found[:, 1] = view.in_batch(found[:, 0], found[:, 1])
        return found

    def _regions(self, text: bytes) -> Iterator[Span]:
        """Yield stretches that hold all candidates. Most texts have none, and one pass shows it."""
        end = 0
        while first := self._any.search(text, end):
            end = text.find(b"\0", first.end() + _REGION) % (len(text) + 1)  # -1 becomes the end
            yield first.start(), end


def _is_in_uuid(text: bytes, start: int, end: int) -> bool:
    """Some of a UUID's groups often have the layout of a card or a phone number."""
    return bool(_UUID.search(text, max(end - _UUID_LENGTH, 0), start + _UUID_LENGTH))


@cache
def personal_data() -> Detectors:
    """Return the detectors of PERSONAL_LABELS, in that order."""
    makers = _PLAIN | {"phone": phones.likely_phone}
    detectors = [makers[label.lower()]() for label in PERSONAL_TYPES]
    return Detectors([*detectors, phones.announced_phone()])
