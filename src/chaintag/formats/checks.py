"""What every reading goes through: its bad records, the user's types, and signs of a misread."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from unicodedata import normalize

from chaintag.core.nesting import in_order
from chaintag.document import Document
from chaintag.errors import DataError, warn
from chaintag.formats.findings import Reading
from chaintag.formats.options import ReadOptions
from chaintag.formats.source import Source
from chaintag.schemes import OUTSIDE, split_tag

_HUGE_SENTENCE = 1000  # tokens
_NO_TYPES = {"null", "none", "nan", "n/a", "undefined", "o", "?", "-", "_", "*"}


def read_whole(read: Callable[[Source], Reading], source: Source) -> tuple[list[Document], Reading]:
    """Run a reader to the end. A bad record is an error, unless the user allows it."""
    try:
        reading = read(source)
        documents = list(reading.documents)
    except DataError:
        # What a bad record has left behind may be the cause of this later error.
        if source.first_fault and not source.options.skip_bad:
            raise source.first_fault from None
        raise
    refuse_bad_records(documents, source)
    return documents, reading


def refuse_bad_records(documents: Sequence[Document], source: Source) -> None:
    """Raise the first bad record's error, unless the user allows it and some documents are left."""
    fault = source.first_fault
    if fault and not documents:
        raise fault
    if fault and not source.options.skip_bad:
        more = len(source.fault_lines) - 1
        others = f" and the {more:,} other bad ones" * bool(more)
        remedy = f"{fault.remedy}. --skip-bad leaves out this record{others}"
        raise DataError(fault.cause, remedy, fault.source, fault.line)


def with_new_types(documents: list[Document], options: ReadOptions, name: str) -> list[Document]:
    """Return the documents with their types renamed or dropped, as the user asks."""
    new_types = options.new_types()
    if not new_types:
        return documents
    counts = Counter(entity.label for document in documents for entity in document.entities)
    if absent := [old for old in new_types if old not in counts]:
        warn(f"{name}: --map-type names types that no entity has: {', '.join(absent)}")
    if dropped := sum(counts[old] for old, new in new_types.items() if new == OUTSIDE):
        warn(f"{name}: entities left out by --map-type: {dropped:,}")
    retyped = [_retyped(document, new_types) for document in documents]
    if options.nested:  # two types on one span may have become one
        return [replace(document, entities=in_order(document.entities)) for document in retyped]
    return retyped


def _retyped(document: Document, new_types: dict[str, str]) -> Document:
    renamed = (replace(e, label=new_types.get(e.label, e.label)) for e in document.entities)
    entities = [entity for entity in renamed if entity.label != OUTSIDE]
    tokens = document.tokens
    if tokens and tokens.source_tags:
        pairs = pairwise([None, *tokens.source_tags])
        tokens = replace(tokens, source_tags=[_retyped_tag(*pair, new_types) for pair in pairs])
    return replace(document, entities=entities, tokens=tokens)


def _retyped_tag(previous: str | None, tag: str | None, new_types: dict[str, str]) -> str | None:
    (_, before), (prefix, old) = split_tag(previous), split_tag(tag)
    new = new_types.get(old, old)
    if new == OUTSIDE:
        return OUTSIDE
    if before != old and new_types.get(before, before) == new:  # merged neighbours stay two
        return f"{'S' if prefix in 'ES' else 'B'}-{new}"
    return tag if new == old else f"{prefix}-{new}"


def warn_of_oddities(documents: Sequence[Document], name: str) -> None:
    """Say what is seldom meant in labelled data."""
    types = sorted({entity.label for document in documents for entity in document.entities})
    for oddity in (_huge_sentence(documents), _repeats(documents), _no_types(types), _twins(types)):
        if oddity:
            warn(f"{name}: {oddity}")


def _huge_sentence(documents: Sequence[Document]) -> str | None:
    given = [document.tokens for document in documents if document.tokens]
    total = sum(len(tokens.words) for tokens in given)
    least = max(_HUGE_SENTENCE, total / 2)
    offsets = (tokens.sentence_offsets for tokens in given if len(tokens.words) >= least)
    longest = max((end - start for ats in offsets for start, end in pairwise(ats)), default=0)
    if longest < least:
        return None
    return (
        f"one sentence has {longest:,} of the {total:,} tokens. "
        "End each sentence with a blank line, or give it an id or a record of its own"
    )


def _repeats(documents: Sequence[Document]) -> str | None:
    """Return a warning if many texts are duplicates.

    News repeats its short datelines, so repeats are weighed by their length.
    """
    texts = list(
        chain.from_iterable(d.text.split("\n") if d.tokens else [d.text] for d in documents)
    )
    distinct = set(texts)
    if sum(map(len, distinct)) * 3 >= sum(map(len, texts)) * 2:
        return None
    return (
        f"{len(texts) - len(distinct):,} of {len(texts):,} texts or sentences are duplicates "
        "of earlier ones, which weighs them more and flatters scores on a held-out part"
    )


def _no_types(types: list[str]) -> str | None:
    odd = [name for name in types if name.casefold() in _NO_TYPES]
    if not odd:
        return None
    return (
        f"these types look like missing values, but are kept: {', '.join(odd)}. "
        f"To drop one, use --map-type {shlex.quote(f'{odd[0]}=O')}"
    )


def _twins(types: list[str]) -> str | None:
    plain = {name: normalize("NFKC", name).casefold().rstrip(".") for name in types}
    spellings = Counter(plain.values())
    twins = [name for name in types if spellings[plain[name]] > 1]
    if not twins:
        return None
    first, second, *_ = (name for name in twins if plain[name] == plain[twins[0]])
    return (
        f"these types look like one, but are kept apart: {', '.join(twins)}. "
        f"To merge two, use --map-type {shlex.quote(f'{second}={first}')}"
    )
