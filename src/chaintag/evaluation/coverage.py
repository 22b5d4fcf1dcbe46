"""How much of the gold entities, and of the other text, redaction removes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import not_

from chaintag.document import Entity
from chaintag.evaluation.matching import Pair


@dataclass(frozen=True)
class Coverage:
    """What redaction would remove. Only letters and digits count."""

    entities: float  # the share of the gold entities that is wholly covered
    other_text: float  # the share of the characters outside them that is covered


def coverage(pairs: Sequence[Pair]) -> Coverage:
    """Measure what redaction removes. Text whose label is not known counts on neither side.

    Without a model there are only predictions, and they stand for what is removed.
    """
    entities = whole = other = covered = 0
    for document, gold, predicted, _, _, redacted in pairs:
        text, tokens = document.text, document.tokens
        is_left = _outside(predicted if redacted is None else redacted, len(text))
        for entity in gold:
            inside = slice(entity.start, entity.end)
            left = "".join(compress(text[inside], is_left[inside]))
            whole += not (_letters(left) if _letters(text[inside]) else left.strip())
        is_other = _outside(document.entities, len(text))
        if tokens and tokens.source_tags and None in tokens.source_tags:
            for start, word, tag in zip(
                tokens.starts, tokens.words, tokens.source_tags, strict=True
            ):
                if tag is None:
                    is_other[start : start + len(word)] = bytes(len(word))
        entities += len(gold)
        other += _letters(compress(text, is_other))
        covered += _letters(
            compress(compress(text, is_other), map(not_, compress(is_left, is_other)))
        )
    return Coverage(whole / max(entities, 1), covered / max(other, 1))


def _outside(entities: Iterable[Entity], length: int) -> bytearray:
    flags = bytearray(b"\1") * length
    for entity in entities:
        flags[entity.start : entity.end] = bytes(min(entity.end, length) - entity.start)
    return flags


def _letters(characters: Iterable[str]) -> int:
    return sum(map(str.isalnum, characters))
