"""Refusing a file in which several columns, fields or layers could be the labels."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from chaintag.formats.source import Source

_MOST_SHOWN = 10


class Layer(NamedTuple):
    """One set of annotations on a file's texts."""

    name: str
    flags: str  # those that choose it
    entities: Collection[Hashable]  # in any form that is equal between equal layers


def refuse_rivals(layers: Sequence[Layer], source: Source) -> None:
    """Raise an error that offers each layer, unless all have the same entities."""
    if all(Counter(layer.entities) == Counter(layers[0].entities) for layer in layers[1:]):
        return
    shown = layers[:_MOST_SHOWN]
    counts = ", ".join(
        f"{name} has {len(entities):,} {'entity' if len(entities) == 1 else 'entities'}"
        for name, _, entities in shown
    )
    choices = ", or ".join(f"{flags} for {name}" for name, flags, _ in shown)
    raise source.error(
        f"there are several sets of labels, and they differ: {counts}", f"Use {choices}"
    )
