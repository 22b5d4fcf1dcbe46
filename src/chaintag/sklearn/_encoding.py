"""Sentences of the user's features as the arrays that kernels read."""

from collections.abc import Iterable
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.chain.sequences import NO_DENSE, Features
from chaintag.core.arrays import Floats, Offsets
from chaintag.errors import DataError
from chaintag.sklearn._attributes import (
    LARGEST_VALUE,
    PAIR,
    RIGHT_CALL,
    Packer,
    Vectors,
    unusable_value,
)
from chaintag.util.containers import is_series


class Vocabulary:
    """The names of the rows of weights: attributes, then each vector's block of rows."""

    def __init__(self, attributes: Iterable[str], vectors: dict[str, int], *, grows: bool) -> None:
        self.attributes = {name: number for number, name in enumerate(attributes)}
        self.vectors = dict(vectors)  # the size of each
        self.grows = grows  # whether new names are added, or ignored
        self.packer = Packer(self.attributes, grows)

    @property
    def rows(self) -> int:
        return len(self.attributes) + sum(self.vectors.values())

    def blocks(self) -> dict[str, slice]:
        """Return the columns of the dense block that each vector has."""
        ends = zip(self.vectors.items(), accumulate(self.vectors.values()), strict=True)
        return {name: slice(end - size, end) for (name, size), end in ends}


def token_list(sentence: Any, number: int) -> list[Any]:
    """Return a sentence's tokens as a list. `number` names the sentence in an error."""
    if is_series(sentence):
        return list(sentence)
    if type(sentence).__name__ == "ItemSequence":  # python-crfsuite's, which has no __iter__
        return list(sentence.items())
    cause = f"sentence {number} is a {type(sentence).__name__}, not a list of tokens"
    raise DataError(cause, RIGHT_CALL)


class Batch:
    """Takes sentences one at a time, and keeps only their numbers."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._packed: list[bytes] = []
        self._sizes: list[int] = []  # each token's number of pairs
        self._bounds = [0]
        self._vectors: dict[str, tuple[list[int], bytearray]] = {}  # which tokens, and the values

    def add(self, sentence: Any) -> int:
        """Add a sentence, and return its number of tokens."""
        tokens = sentence if type(sentence) is list else token_list(sentence, len(self._bounds))
        items_of: Any = list.__iter__ if tokens and type(tokens[0]) is list else dict.items
        items = chain.from_iterable(map(items_of, tokens))
        try:
            self._packed.append(b"".join(map(self._vocabulary.packer.__getitem__, items)))
            self._sizes += map(len, tokens)
        except (TypeError, DataError):  # not all flat dicts or all lists; or a fault, to be placed
            self._add_each(tokens)
        self._bounds.append(len(self._sizes))
        return len(tokens)

    def arrays(self) -> tuple[Features, Offsets]:
        """Return the features, and where each sentence starts."""
        pairs = np.frombuffer(b"".join(self._packed), PAIR)
        features = Features(
            np.fromiter(accumulate(self._sizes, initial=0), np.int64, len(self._sizes) + 1),
            pairs["number"].copy(),
            len(self._vocabulary.attributes),
            pairs["value"].copy(),
            self._dense() if self._vocabulary.vectors else NO_DENSE,
        )
        return features, np.array(self._bounds, np.int64)

    def _add_each(self, tokens: list[Any]) -> None:
        pack = self._vocabulary.packer.pack
        vectors: Vectors = []
        try:
            for token in tokens:
                packed = pack(token, vectors)
                while vectors:
                    self._add_vector(*vectors.pop(0))
                self._packed.append(packed)
                self._sizes.append(len(packed) // PAIR.itemsize)
        except DataError as error:
            raise self._placed(error, len(self._sizes)) from None

    def _add_vector(self, name: str, vector: NDArray[Any]) -> None:
        sizes = self._vocabulary.vectors
        if self._vocabulary.grows:
            sizes.setdefault(name, vector.size)
        if name not in sizes:
            return
        if vector.shape != (sizes[name],):
            raise DataError(
                f"the vector {name!r} has the shape {vector.shape}, not {(sizes[name],)}",
                "Give it one dimension, and the same length everywhere",
            )
        tokens, values = self._vectors.setdefault(name, ([], bytearray()))
        tokens.append(len(self._sizes))
        values.extend(vector.astype(np.float32, copy=False).tobytes())

    def _dense(self) -> Floats:
        """Return the tokens' vectors side by side, with zeros where a token lacks one."""
        sizes, blocks = self._vocabulary.vectors, self._vocabulary.blocks()
        dense = np.zeros((len(self._sizes), sum(sizes.values())), np.float32)
        for name, (tokens, values) in self._vectors.items():
            rows = np.frombuffer(values, np.float32).reshape(len(tokens), sizes[name])
            if not -LARGEST_VALUE < rows.min(initial=0) <= rows.max(initial=0) < LARGEST_VALUE:
                row, column = np.argwhere(~(np.abs(rows) < LARGEST_VALUE))[0]
                raise self._placed(unusable_value(name, float(rows[row, column])), tokens[row])
            dense[tokens, blocks[name]] = rows
        return dense

    def _placed(self, error: DataError, token: int) -> DataError:
        sentence = int(np.searchsorted(self._bounds, token, side="right"))
        place = f"sentence {sentence}, token {token - self._bounds[sentence - 1] + 1}"
        return DataError(error.cause, error.remedy, place)
