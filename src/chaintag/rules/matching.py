"""Rules: term lists and regular expressions whose matches are entities for certain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Flags, Offsets
from chaintag.core.token_batch import TokenBatch
from chaintag.features.patterns import Pattern
from chaintag.rules.builtin import Detectors, detector_named
from chaintag.rules.format_2 import Format2Detectors
from chaintag.rules.terms import NO_ID, TermLists

# Models of format 2 hold the last two kinds, which go on matching as they did when saved.
KINDS = ("list", "re", "detector", "terms", "builtin")


class Rule(NamedTuple):
    """Plain data, as a model file holds it."""

    label: str
    kind: str  # of KINDS
    content: str  # the terms, one a line; the regular expression; or the built-in rule's name
    name: str  # for people


class Rules:
    """A model's rules, ready to match. Of two matches on one span, the earlier rule's wins."""

    def __init__(self, rules: Sequence[Rule] = (), *, by_character: bool = False) -> None:
        self.rules, self.ids = tuple(rules), list[str]()
        self._terms: list[tuple[Offsets, TermLists]] = []  # each with the numbers of its rules
        self._detectors: list[tuple[Offsets, Detectors | Format2Detectors]] = []
        self._patterns: dict[int, Pattern] = {}
        for kind in {rule.kind for rule in rules}:
            contents = {n: rule.content for n, rule in enumerate(rules) if rule.kind == kind}
            numbers, sources = np.array(list(contents), np.int64), list(contents.values())
            if kind in ("list", "terms"):
                terms = TermLists(sources, by_character=by_character, whole_tokens=kind == "terms")
                self._terms.append((numbers, terms))
                self.ids += terms.ids
            elif kind == "re":
                self._patterns = {number: Pattern(source) for number, source in contents.items()}
            elif kind == "detector":
                self._detectors.append((numbers, Detectors(list(map(detector_named, sources)))))
            else:
                self._detectors.append((numbers, Format2Detectors(sources)))

    def __bool__(self) -> bool:
        return bool(self.rules)

    def matches(self, batch: TokenBatch, is_raw: Flags) -> Offsets:
        """Return [matches, 4]: start and end in the batch's characters, rule, and place in `ids`.

        Matches may overlap. `is_raw` says of each document that its tokens were not given.
        """
        found = [np.empty((0, 4), np.int64)]
        for numbers, terms in self._terms:
            found.append(rows := terms.matches(batch, is_raw))
            rows[:, 2] = numbers[rows[:, 2]]
        for number, pattern in self._patterns.items():
            if len(spans := pattern.spans(batch)):
                found.append(np.insert(spans, [2, 2], [number, NO_ID], axis=1))
        for numbers, detectors in self._detectors:
            if len(rows := detectors.matches(batch)):
                found.append(np.insert(rows[:, :2], [2, 2], NO_ID, axis=1))
                found[-1][:, 2] = numbers[rows[:, 2]]
        return np.concatenate(found)
