"""Lists of terms, matched as whole words in any letter case."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from chaintag.core.arrays import CodePoints, Flags, Offsets, code_points, text_of
from chaintag.core.characters import DIGIT, LOWER, PUNCTUATION, characters
from chaintag.core.token_batch import TokenBatch
from chaintag.features.lexicon import Lexicons
from chaintag.text.alignment import split_tokens

NO_ID = -1

_HYPHEN, _APOSTROPHE = map(ord, "-'")
# Unicode's lower case of the Turkish I and İ is wrong in Turkish, so all four letters are one.
_SPELLINGS = {"-": "‐‑‒–—−﹣－", "'": "’ʼ´", "I": "İ", "i": "ı"}


class TermLists:
    """Lists with a term on each line, where a TAB and an id may follow the term.

    `whole_tokens` is how models of format 2 match: on the tokeniser's tokens, as they are spelt.
    """

    def __init__(
        self, lists: Sequence[str], *, by_character: bool, whole_tokens: bool = False
    ) -> None:
        self._whole_tokens, self.ids = whole_tokens, list[str]()
        self._id_numbers: dict[tuple[int, int], int] = {}  # by the list and the table's number
        tables = [] if whole_tokens else list(map(_terms_and_ids, lists))
        texts = [terms for terms, _ in tables] or list(map(_with_folded_case, lists))
        self._lexicons = Lexicons(texts, keeps_acronyms=True, joins_characters=by_character)
        for number, (terms, ids) in enumerate(tables):
            names = self._lexicons.numbers(terms).tolist() if ids else []
            for name, identifier in zip(names, ids, strict=True):
                if identifier and (number, name) not in self._id_numbers:
                    self._id_numbers[number, name] = len(self.ids)
                    self.ids.append(identifier)

    def matches(self, batch: TokenBatch, is_raw: Flags) -> Offsets:
        """Return [matches, 4]: start and end in the batch's characters, list, and place in `ids`.

        `is_raw` says of each document whether a term may start or end inside a token.
        """
        batch = _joined_sentences(batch)
        if not self._whole_tokens:
            batch = batch._replace(characters=_one_spelling(batch.characters))
            batch = _split_into_words(batch, is_raw) if is_raw.any() else batch
        firsts, stops, lists, names = self._lexicons.matches(batch)
        ids = np.full(len(firsts), NO_ID)
        if self.ids:
            keys = zip(lists.tolist(), names.tolist(), strict=True)
            ids[:] = [self._id_numbers.get(key, NO_ID) for key in keys]
        return np.stack([batch.starts[firsts], batch.ends[stops - 1], lists, ids], axis=1)


def _terms_and_ids(content: str) -> tuple[str, list[str]]:
    """Return the terms as a text, and the id of each of its lines if any has one."""
    content = _with_folded_case(content)
    if "\t" not in content:
        return text_of(_one_spelling(code_points(content))), []
    rows = [line.partition("\t") for line in content.split("\n")]
    terms = "\n".join(term for term, _, _ in rows)
    return text_of(_one_spelling(code_points(terms))), [identifier for _, _, identifier in rows]


def _with_folded_case(content: str) -> str:
    """In capitals, ß and the final sigma become letters whose lower case is another."""
    if "ß" not in content and "ς" not in content:
        return content
    special = (line.partition("\t") for line in content.split("\n") if "ß" in line or "ς" in line)
    return "\n".join([content, *(term.casefold() + tab + rest for term, tab, rest in special)])


def _one_spelling(points: CodePoints) -> CodePoints:
    return _spelling_table().take(points) if points.max(initial=0) > 127 else points


@cache
def _spelling_table() -> CodePoints:
    table = np.arange(len(characters().kinds), dtype=np.uint32)
    for plain, others in _SPELLINGS.items():
        table[code_points(others)] = ord(plain)
    return table


def _split_into_words(batch: TokenBatch, is_raw: Flags) -> TokenBatch:
    """Split off a token's outer punctuation, the parts of a compound, and a suffix like 'den."""
    text, kinds = batch.characters, characters().kinds
    signs = np.flatnonzero(kinds.take(text) >= PUNCTUATION)
    tokens = batch.ends.searchsorted(signs, "right")
    signs, tokens = signs[tokens < len(batch.ends)], tokens[tokens < len(batch.ends)]
    before, after = signs - batch.starts[tokens], batch.ends[tokens] - signs - 1
    left, right = text.take(signs - 1, mode="clip"), text.take(signs + 1, mode="clip")
    is_hyphen = (text[signs] == _HYPHEN) & ((kinds[left] != DIGIT) | (kinds[right] != DIGIT))
    is_negation = (left == ord("n")) & (right == ord("t")) & (after == 1)
    is_suffix = (text[signs] == _APOSTROPHE) & ~is_negation
    is_suffix &= (before > 2) | ((before == 2) & (kinds[right] == LOWER))
    is_cut = (before >= 0) & ((before == 0) | (after == 0) | is_hyphen | is_suffix)
    is_cut &= is_raw[batch.text_offsets.searchsorted(signs, "right") - 1]
    cuts = [signs[is_cut & (before > 0)], signs[is_cut & (after > 0)] + 1]
    return split_tokens(batch, np.unique(np.concatenate(cuts)))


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
