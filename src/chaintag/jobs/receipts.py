"""The names of a folder's outputs, and the receipts that show which of them are finished."""

import hashlib
import hmac
import json
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chaintag.errors import DataError, warn
from chaintag.util.files import cache_folder

RECEIPTS = ".chaintag"  # the hidden folder beside the outputs

_SECRET_BYTES = 32


@dataclass(frozen=True)
class Receipts:
    """With a `secret`, digests are keyed, so that nobody else can test a guess of an original."""

    secret: bytes | None = None

    def suffix(self, source: Path) -> str:
        """Return what ends the name of an input's output. Only the input's own path decides it."""
        return self._keyed(os.fsencode(source))[:16]

    def facts(self, source: Path, parts: list[Path], recipe: dict[str, str]) -> dict[str, Any]:
        """Return what a receipt says of an input, and of the model and flags in `recipe`."""
        facts = {"input": str(source), "input_sha256": list(map(digest, parts)), **recipe}
        return {"run": self._keyed(json.dumps(facts).encode())} if self.secret else facts

    def _keyed(self, content: bytes) -> str:
        if self.secret:
            return hmac.digest(self.secret, content, "sha256").hex()
        return hashlib.sha256(content).hexdigest()


def receipt_of(output: Path) -> Path:
    """Return the path of an output's receipt."""
    return output.parent / RECEIPTS / output.name


def is_finished(output: Path, facts: dict[str, Any]) -> bool:
    """Return whether an output is still what a run with these facts wrote."""
    with suppress(OSError, ValueError):
        written = json.loads(receipt_of(output).read_bytes())
        return bool(written == {**facts, "output_sha256": digest(output)})
    return False


def digest(path: Path) -> str:
    """Return the SHA-256 of a file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        remedy = "Check the path, which on a cluster every worker must see"
        raise DataError(f"cannot be read ({error.strerror})", remedy, str(path)) from error


def users_secret() -> bytes:
    """Return the secret in the user's cache folder, which is made at its first use."""
    path, fresh = cache_folder() / "receipts.key", secrets.token_bytes(_SECRET_BYTES)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Of runs that start together, all read what the first one added.
        with os.fdopen(
            os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b", 0
        ) as file:
            if len(file.read(_SECRET_BYTES)) < _SECRET_BYTES:
                file.write(fresh)
            file.seek(0)
            return file.read(_SECRET_BYTES)
    except OSError as error:
        warn(
            f"{path}: cannot be written ({error.strerror}), so a rerun will not know this run's "
            "outputs, and will add its own. Set CHAINTAG_CACHE_DIR"
        )
        return fresh
