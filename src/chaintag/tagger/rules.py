"""Rules: term lists and regular expressions whose matches are entities for certain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chaintag.arrays import Offsets
from chaintag.features.lexicon import Lexicons
from chaintag.features.patterns import Pattern, compile_regex
from chaintag.tagger.builtin_rules import Builtin, ascii_text
from chaintag.token_batch import TokenBatch

KINDS = ("terms", "re", "builtin")


class Rule(NamedTuple):
    """Plain data, as a model file holds it."""

    label: str
    kind: str  # of KINDS
    content: str  # the terms, one a line; the regular expression; or the built-in rule's name
    name: str  # for people


class Rules:
    """A model's rules, ready to match. Of two matches on one span, the earlier rule's wins."""

    def __init__(self, rules: Sequence[Rule] = (), *, by_character: bool = False) -> None:
        self.rules = tuple(rules)
        of_kind = {
            kind: {n: rule.content for n, rule in enumerate(rules) if rule.kind == kind}
            for kind in KINDS
        }
        self._term_rules = np.array(list(of_kind["terms"]), np.int64)
        if of_kind["terms"]:
            lists = list(map(_with_folded_case, of_kind["terms"].values()))
            self._terms = Lexicons(lists, keeps_acronyms=True, joins_characters=by_character)
        self._patterns = {number: Pattern(source) for number, source in of_kind["re"].items()}
        self._builtins = {number: Builtin(name) for number, name in of_kind["builtin"].items()}
        if self._builtins:
            either = "|".join(f"(?:{rule.candidates})" for rule in self._builtins.values())
            self._any_builtin = compile_regex(either.encode())

    def __bool__(self) -> bool:
        return bool(self.rules)

    def matches(self, batch: TokenBatch) -> Offsets:
        """[matches, 3]: each one's start and end among the batch's characters, and its rule."""
        found = [np.empty((0, 3), np.int64)]
        if len(self._term_rules):
            firsts, stops, lists = self._terms.matches(_joined_sentences(batch))
            columns = batch.starts[firsts], batch.ends[stops - 1], self._term_rules[lists]
            found.append(np.stack(columns, axis=1))
        for number, pattern in self._patterns.items():
            found.append(np.insert(pattern.spans(batch), 2, number, axis=1))
        if self._builtins:
            text, separators = ascii_text(batch)
            first = self._any_builtin.search(text)  # most texts have none, and one pass shows it
            rows = [
                (*span, number)
                for number, rule in (self._builtins.items() if first else ())
                for span in rule.spans(text, first.start())
            ]
            if rows:
                found.append(np.array(rows, np.int64))
                found[-1][:, :2] -= separators.searchsorted(found[-1][:, :1])
        return np.concatenate(found)


def _with_folded_case(terms: str) -> str:
    """In capitals, ß and the final sigma become letters whose lower case is another."""
    if "ß" not in terms and "ς" not in terms:
        return terms
    special = (term for term in terms.split("\n") if "ß" in term or "ς" in term)
    return "\n".join([terms, *map(str.casefold, special)])


def _joined_sentences(batch: TokenBatch) -> TokenBatch:
    """A term may span a dash, a full stop or a line's end, but not a TAB or a blank line."""
    bounds = batch.sentence_offsets
    inner = bounds[(bounds > 0) & (bounds < len(batch.starts))]
    ends, starts = batch.ends[inner - 1], batch.starts[inner]
    widths, firsts = starts - ends, batch.characters[ends]
    is_wide = widths > np.where(firsts == ord("\n"), 1, 2)  # CRLF is one line break
    documents = bounds[batch.document_offsets]
    kept = np.union1d(documents, inner[is_wide | (firsts == ord("\t"))])
    return batch._replace(sentence_offsets=kept, document_offsets=kept.searchsorted(documents))
