"""Text with placeholders where its entities were."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from chaintag.containers import is_series
from chaintag.document import Entity
from chaintag.errors import UsageError
from chaintag.formats.scripts import may_have_particle, splits_letter, splits_word

_PREFIX = 4  # characters, which few names share


@dataclass(frozen=True)
class Redaction:
    """Which types are replaced (None: all), and whether each name gets a number."""

    types: tuple[str, ...] | None = None
    numbered: bool = False

    @classmethod
    def of(cls, types: Iterable[str] | None, numbered: bool, known: Sequence[str]) -> "Redaction":
        """A misspelt type would leave every name in place, so it is refused."""
        if types is None:
            return cls(None, numbered)
        chosen = tuple(types) if is_series(types) else (str(types),)
        if not chosen or any(name not in known for name in chosen):
            raise UsageError(
                f"the types to redact must be among the model's ({', '.join(known)}), "
                f"not {list(chosen)!r}"
            )
        return cls(chosen, numbered)

    def chosen(self, entities: Iterable[Entity]) -> list[Entity]:
        return [entity for entity in entities if self.types is None or entity.label in self.types]

    def apply(self, text: str, entities: Iterable[Entity]) -> str:
        """Replace the entities and the other mentions of their names. All else stays."""
        chosen = self.chosen(entities)
        numbers: dict[str, str] = {}
        counts: Counter[str] = Counter()
        pieces, done = [], 0
        for entity in _merged([*chosen, *_mentions(text, chosen)]):
            name, label = text[entity.start : entity.end], entity.label
            if self.numbered and name not in numbers:
                counts[label] += 1
                numbers[name] = f"{label}_{counts[label]}"
            pieces += [text[done : entity.start], f"[{numbers.get(name, label)}]"]
            done = entity.end
        return "".join([*pieces, text[done:]])


def _mentions(text: str, entities: Sequence[Entity]) -> Iterator[Entity]:
    """Where the entities' names stand as whole words. One pass, however many names there are."""
    labels = {entity.text: entity.label for entity in reversed(entities)}
    lengths: dict[str, set[int]] = defaultdict(set)  # of the names with each prefix
    for name in labels:
        lengths[name[:_PREFIX]].add(len(name))
    if not labels:
        return
    sizes, initials = set(map(len, lengths)), "".join(sorted({name[0] for name in labels}))
    for first in re.finditer(f"[{re.escape(initials)}]", text):
        start = first.start()
        for end in [
            start + n for size in sizes for n in lengths.get(text[start : start + size], ())
        ]:
            if end <= len(text) and text[start:end] in labels and _is_whole(text, start, end):
                yield Entity(start, end, labels[text[start:end]])


def _is_whole(text: str, start: int, end: int) -> bool:
    is_in_word = splits_word(text, start) or splits_word(text, end) or splits_letter(text, end)
    return not is_in_word or may_have_particle(text, start, end)


def _merged(entities: Iterable[Entity]) -> list[Entity]:
    """Those that overlap become one, so that no part of either is left."""
    merged: list[Entity] = []
    for entity in sorted(entities, key=lambda entity: (entity.start, -entity.end)):
        if not merged or merged[-1].end <= entity.start:
            merged.append(entity)
        elif merged[-1].end < entity.end:
            merged[-1] = replace(merged[-1], end=entity.end)
    return merged
