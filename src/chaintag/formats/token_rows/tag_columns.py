"""Which columns of a table hold its labels."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from chaintag.formats.layers import Layer, refuse_rivals
from chaintag.formats.names import named, plain, role_of
from chaintag.formats.source import Source
from chaintag.formats.tags import (
    are_chunks,
    are_integers,
    are_prefixed,
    is_mostly_outside,
    rough_spans,
)
from chaintag.formats.token_rows.levels import are_levels
from chaintag.schemes import OUTSIDE

Counts = Mapping[int, Counter[str]]  # the values of each column that could hold tags

_HIPE_MAIN_COLUMN = "necoarselit"


def tag_columns(
    names: Sequence[str], counts: Counts, source: Source
) -> tuple[list[int], int | None]:
    """Return the columns that could be the labels: one, several levels, or rivals.

    Also return the last column like tags, where a choice was made that could pass over it.
    """
    titled = [at for at in counts if role_of(names[at]) == "tag"]
    prefixed = [at for at in counts if are_prefixed(counts[at]) and role_of(names[at]) != "pos"]
    empty = [at for at in counts if counts[at].keys() == {OUTSIDE}]
    bare = [
        at
        for at in counts
        if at not in prefixed + empty and role_of(names[at]) in (None, "tag")
        if is_mostly_outside(counts[at])
    ]
    last = max(prefixed + empty + bare, default=0)
    filled = sorted(bare + [at for at in prefixed if not are_chunks(counts[at])])
    if source.options.nested and filled:
        return filled, None
    passed_over = source.gold_columns and source.gold_columns.passed_over
    if source.holds_predictions and (prefixed or bare) and last != passed_over:
        return [last], None
    tags = [at for at in titled if plain(names[at]) == _HIPE_MAIN_COLUMN and at in filled + empty]
    # A column of O alone is a rival only if a header calls it tags. Chunks are the last resort.
    tags = tags or sorted({*filled, *(at for at in titled if at in empty)})
    tags = tags or [at for at in titled if at in prefixed][:1] or [last] * bool(prefixed)
    return (tags, last) if tags else (_unprefixed_columns(names, counts, source), None)


def _unprefixed_columns(names: Sequence[str], counts: Counts, source: Source) -> list[int]:
    """Return the columns of bare type names with O among them, or else those of integer tags."""
    titled = [at for at in named("tag", names) if at in counts]
    candidates = titled + [at for at in reversed(list(counts)) if not role_of(names[at])]
    unknown = source.options.unknown_tag
    bare = [at for at in candidates if OUTSIDE in counts[at] or counts[at].keys() == {unknown}]
    integers = [
        at for at in candidates if are_integers(Counter(counts[at].keys() - {unknown or ""}))
    ]
    numbered = [at for at in integers if at in titled]
    numbered = numbered or [at for at in integers if counts[at]["0"] * 2 > counts[at].total()]
    return sorted(bare or numbered or integers[: bool(source.options.tag_names)])


def settled(
    tags: list[int],
    columns: Sequence[Sequence[str]],
    flags_for: Callable[[int], str],
    source: Source,
) -> list[int]:
    """Return all of several columns if they are levels, or one if they agree. Refuse the rest."""
    if len(tags) < 2 or (source.holds_predictions and source.options.nested):
        return tags
    if not source.reads_labels:
        return tags[-1:]
    numbers = "+".join(str(at + 1) for at in tags)
    filled = [columns[at] for at in tags if set(columns[at]) != {OUTSIDE}]
    pairs = list(pairwise(filled))
    if pairs and all(
        OUTSIDE in {*first, *second} and are_levels(first, second) for first, second in pairs
    ):
        if not source.options.nested:
            source.warn(
                f"of several columns of tags, read {numbers}, as levels of nested entities. "
                "To choose, use --columns"
            )
        return tags
    if source.options.nested:
        source.warn(
            f"read columns {numbers} as levels of nested entities, though they do not look it. "
            "To choose, use --columns"
        )
        return tags
    if not source.holds_predictions:
        spans = {at: rough_spans(columns[at], source) for at in tags}
        refuse_rivals([Layer(f"column {at + 1}", flags_for(at), spans[at]) for at in tags], source)
    return tags[-1:]
