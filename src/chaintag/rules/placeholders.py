"""What stands in a redacted name's place: its type, with a number or a pseudonym if wanted."""

import hmac
from collections import Counter
from pathlib import Path

from chaintag.document import Entity
from chaintag.errors import DataError, warn
from chaintag.rules.identities import proper_words
from chaintag.rules.mentions import is_person
from chaintag.rules.words import words_of
from chaintag.util.files import StrPath

_PSEUDONYM_DIGITS = 12  # in hexadecimal; among a million names, two share one in 1 of 500 runs
_SHORTEST_KEY, _LONGEST_KEY = 16, 1 << 16  # bytes
_MAKE_KEY = "Make one with: python -c 'import secrets; print(secrets.token_hex())' > FILE"


def read_key(path: StrPath) -> bytes:
    """Return the secret in a key file. A line break at its end is no part of it."""
    try:
        with Path(path).open("rb") as file:
            key = file.read(_LONGEST_KEY).rstrip(b"\r\n")
    except OSError as error:
        raise DataError(
            f"the key cannot be read ({error.strerror})", _MAKE_KEY, str(path)
        ) from error
    if not key.strip():
        raise DataError("the key is empty", _MAKE_KEY, str(path))
    if len(key) < _SHORTEST_KEY:
        warn(f"{path}: so short a key can be guessed, and the names with it. {_MAKE_KEY}")
    return key


class Placeholders:
    """The placeholders of one output. A name keeps its number for as long as this lives."""

    def __init__(self, *, numbered: bool, key: bytes | None) -> None:
        self._numbered, self._key = numbered, key
        self._given: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def of(self, entity: Entity) -> str:
        """Return the placeholder of an entity, as in [PER], [PER_2] or [PER_5f0c2a91be47]."""
        if self._key:
            digest = hmac.digest(self._key, _identity(entity).encode(errors="replace"), "sha256")
            return f"[{entity.label}_{digest.hex()[:_PSEUDONYM_DIGITS]}]"
        if not self._numbered:
            return f"[{entity.label}]"
        if (identity := _identity(entity)) not in self._given:
            self._counts[entity.label] += 1
            self._given[identity] = f"[{entity.label}_{self._counts[entity.label]}]"
        return self._given[identity]


def _identity(entity: Entity) -> str:
    """Return what all spellings of a name share. Pseudonyms depend on it, so it must not change."""
    if entity.id is not None:
        return f"id:{entity.id}"
    words = words_of(entity.text)
    if not words or entity.label == "IP" or "@" in entity.text or "/" in entity.text:
        return entity.text.casefold()  # in an address each sign counts
    if is_person(entity.label):
        proper = proper_words(words) or words
        spelt_out = tuple(word for word in proper if len(word) > 1)
        words = spelt_out if len(spelt_out) > 1 else proper  # a middle initial may be left out
    joined = "".join(words)
    return joined.removeprefix("1") if entity.label == "PHONE" and len(joined) == 11 else joined
