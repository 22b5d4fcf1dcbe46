"""Regular expressions. They come in model files and meet any text, so they run on RE2."""

import re
from itertools import pairwise
from typing import Any

import numpy as np

from chaintag.core.arrays import Offsets, text_of
from chaintag.core.token_batch import TokenBatch
from chaintag.errors import UsageError


def compile_regex(source: str | bytes) -> Any:
    import re2  # late, as most models have no use for it

    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    return re2.compile(source, options)


def regex_source(pattern: object) -> str:
    """Return the text of a user's expression, which may be one that `re` has compiled."""
    if isinstance(pattern, str):
        return pattern
    if not isinstance(pattern, re.Pattern) or not isinstance(pattern.pattern, str):
        raise UsageError(
            f"a pattern is a string or a compiled expression for text, not {pattern!r}"
        )
    if pattern.flags & re.VERBOSE:
        raise UsageError(f"the expression {pattern.pattern!r} is verbose, which RE2 cannot read")
    flags = "".join(letter for letter in "ims" if pattern.flags & getattr(re, letter.upper()))
    return f"(?{flags}){pattern.pattern}" if flags else pattern.pattern


class Pattern:
    """A user's regular expression."""

    def __init__(self, source: str) -> None:
        import re2

        self.source = source
        try:
            self._regex = compile_regex(source)
        except (re2.error, UnicodeError) as error:
            reason = error.args[0]
            reason = reason.decode("utf-8", "replace") if isinstance(reason, bytes) else error
            raise UsageError(
                f"the regular expression {source!r} is not valid ({reason}). "
                "The syntax is RE2's, which has no look-around and no backreferences"
            ) from error
        if self._regex.search(""):
            raise UsageError(
                f"the regular expression {source!r} matches the empty text. Use + for *"
            )

    def spans(self, batch: TokenBatch) -> Offsets:
        """Return the start and end of each match in the batch's characters, as [matches, 2]."""
        is_surrogate = batch.characters >> 11 == 0xD800 >> 11  # which UTF-8 cannot hold
        text = text_of(np.where(is_surrogate, np.uint32(0xFFFD), batch.characters))
        bounds = batch.text_offsets.tolist()
        found = [
            (origin + match.start(), origin + match.end())
            for origin, end in pairwise(bounds)
            for match in self._regex.finditer(text[origin:end])
        ]
        spans = np.array(found, np.int64).reshape(-1, 2)
        return spans[spans[:, 0] < spans[:, 1]]


def touched_tokens(batch: TokenBatch, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
    """Return the range of tokens that each span of characters overlaps, as firsts and stops."""
    return batch.ends.searchsorted(starts, "right"), batch.starts.searchsorted(ends)
