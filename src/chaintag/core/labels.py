"""A model's labels: entity types in a scheme, as the integers and tables that kernels use."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from chaintag.core.arrays import Flags, Ids, Offsets
from chaintag.schemes import OUTSIDE, Scheme, Span, all_tags, may_follow, split_tag


def legal_transitions(tags: Sequence[str], scheme: Scheme) -> Flags:
    """Return which tag may follow each tag, then which may start a sentence, and which end one."""
    rows = [[may_follow(before, tag, scheme) for tag in tags] for before in [*tags, None]]
    return np.array([*rows, [may_follow(tag, None, scheme) for tag in tags]])


class Labels:
    """The labels of a model. Label 0 is O, and the others go by prefix and then by type."""

    def __init__(self, types: Sequence[str], scheme: Scheme) -> None:
        self.types, self.scheme = list(types), scheme
        self.names = all_tags(types, scheme)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        parts = [split_tag(name) for name in self.names]
        self.type_numbers: Ids = np.arange(-1, len(self.names) - 1, dtype=np.int32)
        self.type_numbers %= max(len(types), 1)
        self.type_numbers[0] = -1
        self.continues: Flags = np.array([prefix in "IE" for prefix, _ in parts])
        iob2 = [f"{'B' if prefix in 'BS' else 'I'}-{label}" for prefix, label in parts[1:]]
        self.iob2 = [OUTSIDE, *iob2]
        self.legal = legal_transitions(self.names, scheme)

    def __len__(self) -> int:
        return len(self.names)

    def path(self, tokens: int, spans: Sequence[Span]) -> Ids:
        """Return the labels of `tokens` tokens that hold these spans."""
        path = [0] * tokens
        number = cache(self._number)
        for start, end, label in spans:
            if end - start > 1:
                path[start + 1 : end] = [number(label, opens=False, ends=False)] * (end - start - 1)
                path[end - 1] = number(label, opens=False, ends=True)
            path[start] = number(label, opens=True, ends=end - start == 1)
        return np.array(path, np.int32)

    def partly_known(
        self, path: Ids, tags: Sequence[str | None], sentence_offsets: Offsets
    ) -> tuple[Ids, Flags]:
        """Loosen a path where its tags are None: each token's set of labels, and those sets.

        The first sets are the single labels. An entity may reach into an unknown neighbour,
        unless its own tag there says that it begins or ends.
        """
        unknown = np.array([tag is None for tag in tags], np.bool_)
        before, after = np.append(False, unknown), np.append(unknown[1:], False)
        before[sentence_offsets] = after[sentence_offsets[1:] - 1] = False
        sets = {frozenset([label]): label for label in range(len(self))}
        rows = path.copy()
        if unknown.any():
            rows[unknown] = sets.setdefault(frozenset(range(len(self))), len(sets))
        for token in np.flatnonzero((before[:-1] | after) & (path > 0) & ~unknown).tolist():
            prefix, label = split_tag(self.names[path[token]])
            given = split_tag(tags[token])[0]
            opens = {prefix in "BS"} | ({False} if before[token] and given in "IE" else set())
            ends = {prefix in "ES"} | ({False} if after[token] and given in "BI" else set())
            allowed = frozenset(self._number(label, o, e) for o in opens for e in ends)
            rows[token] = sets.setdefault(allowed, len(sets))
        table = np.zeros((len(sets), len(self)), np.bool_)
        for allowed, row in sets.items():
            table[row, list(allowed)] = True
        return rows, table

    def _number(self, label: str, opens: bool, ends: bool) -> int:
        prefix = ("IE", "BS")[opens][ends and self.scheme == "bioes"]
        return self.numbers[f"{prefix}-{label}"]
