"""What chaintag raises, and how it warns."""

import warnings


class ChaintagError(Exception):
    """The base of every error that input can cause."""


class DataError(ChaintagError, ValueError):
    """Data that cannot be used: where it is, what is wrong, and what to do."""

    def __init__(
        self, cause: str, remedy: str = "", source: str = "", line: int | None = None
    ) -> None:
        super().__init__(cause, remedy, source, line)
        self.cause, self.remedy, self.source, self.line = cause, remedy, source, line

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.source, f"line {self.line}" if self.line else ""]))
        problem = f"{place}: {self.cause}" if place else self.cause
        return f"{problem}. {self.remedy}" if self.remedy else problem


class UsageError(ChaintagError, ValueError):
    """An option or a call that is wrong whatever the data."""


class ChaintagWarning(UserWarning):
    """Something was guessed, repaired or left out."""


def warn(message: str) -> None:
    """Issue a warning, which the command line prints as one line on standard error."""
    warnings.warn(message, ChaintagWarning, stacklevel=3)


def missing_extra(extra: str, purpose: str) -> ChaintagError:
    """The error for a feature whose optional dependencies are not installed."""
    return ChaintagError(
        f"{purpose} needs the extra '{extra}'. "
        f"In a clone of chaintag, run: pip install '.[{extra}]'"
    )
