"""The feature space: which features a model knows, and the row of weights that each has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from chaintag.core.arrays import Ids, Keys, Offsets
from chaintag.features.dense.encoder import Encoding
from chaintag.features.dense.vectors import VECTOR_OFFSETS, WordVectors
from chaintag.features.keys import SENTENCE_CASES
from chaintag.features.lexicon import Lexicons
from chaintag.features.patterns import Pattern
from chaintag.features.tables import ABSENT, KeyTable, Symbols
from chaintag.features.templates import SPACING, SYMBOL_BITS, Layout

_FIXED_SYMBOLS = ["\0edge", *(f"\0{case}" for case in SENTENCE_CASES)]
_SYMBOL_MASK = (1 << SYMBOL_BITS) - 1


def _fixed_symbols() -> Symbols:
    symbols = Symbols()
    symbols.look_up_strings(_FIXED_SYMBOLS, grow=True)
    return symbols


@dataclass(frozen=True)
class FeatureSpace:
    """A model's templates, its resources, and the table from each feature to a row of weights."""

    layout: Layout
    symbols: Symbols = field(default_factory=_fixed_symbols)
    table: KeyTable = field(default_factory=KeyTable)
    lexicons: Mapping[str, str] = field(default_factory=dict)  # each one's text, by its name
    vectors: WordVectors | None = None
    encoding: Encoding | None = None
    patterns: Mapping[str, Pattern] = field(default_factory=dict)

    @cached_property
    def matcher(self) -> Lexicons:
        is_by_character = SPACING in self.layout.columns
        return Lexicons(list(self.lexicons.values()), joins_characters=is_by_character)

    def numbered(self, names: Sequence[str], grow: bool) -> Ids:
        """Return a table from each name's index to its symbol, which maps ABSENT to ABSENT."""
        if grow or (table := self._numbered.get(tuple(names))) is None:
            ids = self.symbols.look_up_strings(list(names), grow=grow)
            table = self._numbered[tuple(names)] = np.append(ids, np.int32(ABSENT))
        return table

    @cached_property
    def _numbered(self) -> dict[tuple[str, ...], Ids]:
        return {}

    @cached_property
    def input_columns(self) -> list[str]:
        """The columns that the input must have."""
        return self.layout.names_of("column")

    @property
    def encoder_row(self) -> int:
        """The first row of weights for the encoder, after those of features and of word vectors."""
        dimensions = self.vectors.table.shape[1] if self.vectors else 0
        return len(self.table) + len(VECTOR_OFFSETS) * dimensions

    @property
    def rows(self) -> int:
        return self.encoder_row + (len(self.encoding.mean) if self.encoding else 0)

    def template_numbers(self) -> Keys:
        """Return the template that each feature comes from."""
        return unpack(self.table.keys)[0]

    def copy(self) -> "FeatureSpace":
        """Return a space that can grow without changing this one."""
        return self.subset(np.arange(len(self.table)))

    def subset(self, kept: Offsets) -> "FeatureSpace":
        """Return the space of these features alone, numbered in this order."""
        templates, first, second = unpack(self.table.keys[kept])
        used = np.zeros(len(self.symbols), np.bool_)
        used[first] = used[second] = used[: len(_FIXED_SYMBOLS)] = True
        number = np.cumsum(used) - 1
        keys = templates << 2 * SYMBOL_BITS | number[second] << SYMBOL_BITS | number[first]
        symbols = self.symbols.subset(np.flatnonzero(used))
        return replace(self, symbols=symbols, table=KeyTable(keys))


def unpack(keys: Keys) -> tuple[Keys, Keys, Keys]:
    """Return the template and the two symbols of each key."""
    return keys >> 2 * SYMBOL_BITS, keys & _SYMBOL_MASK, keys >> SYMBOL_BITS & _SYMBOL_MASK
