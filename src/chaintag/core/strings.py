"""Many strings without a Python object for each, which is how kernels read and write them."""

from collections.abc import Sequence
from typing import NamedTuple

from chaintag.core.arrays import CodePoints, Flags, Offsets, code_points, string_offsets, text_of

Chosen = Offsets | Flags | slice  # some items of an array


class Strings(NamedTuple):
    """Strings as stretches of one array of code points. They may overlap, or leave gaps."""

    characters: CodePoints
    starts: Offsets
    ends: Offsets

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        return cls.between(code_points("".join(strings)), string_offsets(strings))

    @classmethod
    def between(cls, characters: CodePoints, offsets: Offsets) -> "Strings":
        """Return the strings that lie end to end, each from one offset to the next."""
        return cls(characters, offsets[:-1], offsets[1:])

    @property
    def size(self) -> int:
        """The number of strings."""
        return len(self.starts)

    @property
    def lengths(self) -> Offsets:
        return self.ends - self.starts

    def at(self, number: int) -> str:
        return text_of(self.characters[self.starts[number] : self.ends[number]])

    def take(self, chosen: Chosen) -> "Strings":
        """Return some of the strings, without a copy of their characters."""
        return Strings(self.characters, self.starts[chosen], self.ends[chosen])

    def tolist(self) -> list[str]:
        origin = self.starts.min(initial=len(self.characters))
        text = text_of(self.characters[origin : self.ends.max(initial=0)])
        edges = zip((self.starts - origin).tolist(), (self.ends - origin).tolist(), strict=True)
        return [text[start:end] for start, end in edges]
