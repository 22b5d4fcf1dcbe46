"""The service's log, which never holds a text."""

import logging
import traceback

log = logging.getLogger("chaintag.server")


def log_crash(summary: str, error: BaseException) -> None:
    """Log an unexpected error's traceback without its message, which may quote a text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error(f"error: {summary}\n{frames}{type(error).__name__}")
