"""What the commands that start a service share."""

import logging
import os
import warnings
from importlib.util import find_spec

from chaintag.errors import ChaintagWarning, missing_extra


def require_server(command: str) -> None:
    """Refuse to go on without the extra that a service needs."""
    if not all(map(find_spec, ["fastapi", "uvicorn"])):
        raise missing_extra("serve", command)


def log_only_the_service() -> None:
    """Silence reading and training, which quote the data. A service logs no text."""
    warnings.simplefilter("ignore", ChaintagWarning)
    logging.getLogger("chaintag").setLevel(logging.ERROR)
    logging.getLogger("chaintag.server").setLevel(logging.INFO)


def secret_token() -> str:
    """Return the token that callers must send, which is empty if there is none."""
    return os.environ.get("CHAINTAG_TOKEN", "").strip()
