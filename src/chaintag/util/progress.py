"""The progress of long work.

All work reports to a `Progress` function. The caller chooses what that does: the command line
draws a bar, and `logged_progress` writes lines to the log.
"""

import logging
import time
from collections.abc import Callable

Progress = Callable[[float], None]  # is called with the fraction of the work that is done

_FIRST_SECONDS, _LATER_SECONDS = 3, 20


def logged_progress(title: str, tokens: int, done_before: int = 0) -> Progress:
    """Return a function that logs now and then how many tokens are done, and the time left."""
    started = time.monotonic()
    due = started + _FIRST_SECONDS

    def progress(fraction: float) -> None:
        nonlocal due
        now, done = time.monotonic(), round(fraction * tokens)
        if now >= due and done_before < done < tokens:
            due, rate = now + _LATER_SECONDS, (done - done_before) / (now - started)
            logging.getLogger("chaintag").info(
                f"{title} {done:,} of {tokens:,} tokens, {rate:,.0f} a second: "
                f"about {_duration((tokens - done) / rate)} left"
            )

    return progress


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
