"""Text with its entities: what readers give, and what taggers take and return."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise, repeat
from operator import add
from typing import Any, TypeVar, cast

from chaintag import notebook
from chaintag.errors import DataError, UsageError
from chaintag.schemes import Span, spans_from_tags, tags_from_spans
from chaintag.util.containers import is_list_like, plain_string

T = TypeVar("T")

PAGE_BREAK = "\f"


@dataclass(frozen=True, slots=True)
class Entity:
    """A labelled stretch of text.

    Attributes:
        start: The offset of its first character, in code points from 0.
        end: The offset after its last character.
        label: Its type, such as "PER".
        text: The characters that it covers. A Document fills this in.
        confidence: The probability that it is right, if a model found it.
    """

    start: int
    end: int
    label: str
    text: str = ""
    confidence: float | None = None

    @property
    def id(self) -> str | None:
        """The id of the matching term in a rule's list. Any other entity has None."""
        return None


@dataclass(frozen=True, slots=True)
class LinkedEntity(Entity):
    """The match of a term that has an id. Only these have that field, also in `asdict`."""

    id: str = field(kw_only=True)


@dataclass(frozen=True, slots=True)
class Tokens:
    """A document's tokens, flat: `words[i]` stands in the text at `starts[i]`."""

    words: Sequence[str]
    starts: Sequence[int]
    sentence_offsets: Sequence[int]  # where each sentence starts in `words`, then their number
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    source_tags: Sequence[str | None] | None = None  # as the source spelled them; None: unknown
    lines: Sequence[int] = field(default=(), repr=False, compare=False)  # in a file of columns

    def __setstate__(self, state: Sequence[Any]) -> None:
        """Older pickles have no `lines`."""
        for name, value in zip(self.__slots__, [*state, ()], strict=False):
            object.__setattr__(self, name, value)

    def by_sentence(self, values: Sequence[T]) -> list[list[T]]:
        """Cut a flat list, which has a value for each token, into sentences."""
        return [list(values[start:end]) for start, end in pairwise(self.sentence_offsets)]

    def entity(self, span: Span, text: str) -> Entity:
        """Return the entity that covers a span of these tokens."""
        start = self.starts[span.start]
        end = self.starts[span.end - 1] + len(self.words[span.end - 1])
        return Entity(start, end, span.label, text[start:end])

    def span(self, entity: Entity) -> Span:
        """Return the tokens that start inside an entity."""
        first, last = (bisect_left(self.starts, edge) for edge in (entity.start, entity.end))
        return Span(first, last, entity.label)

    def touched(self, entity: Entity) -> Span:
        """Return the tokens that share a character with an entity."""
        first, stop, label = self.span(entity)
        if first and self.starts[first - 1] + len(self.words[first - 1]) > entity.start:
            first -= 1
        return Span(first, stop, label)

    def tags(self, entities: Iterable[Entity]) -> list[list[str]]:
        """Return entities that do not overlap as IOB2 tags for each sentence."""
        spans = (span for span in map(self.span, entities) if span.start < span.end)
        return self.by_sentence(tags_from_spans(spans, len(self.words)))

    def holds(self, entity: Entity) -> bool:
        """Return whether an entity is whole tokens of one sentence."""
        first, stop, _ = self.span(entity)
        bounds = self.sentence_offsets
        return (
            first < stop
            and bisect_right(bounds, first) == bisect_left(bounds, stop)
            and self.starts[first] == entity.start
            and self.starts[stop - 1] + len(self.words[stop - 1]) == entity.end
        )


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its entities, with tokens where its source gave them.

    Attributes:
        text: The whole text.
        entities: Its entities. Each may be given as an Entity or as `(start, end, label)`.
        tokens: The given tokens, or None for raw text. `from_tokens` makes them.
    """

    text: str
    entities: list[Entity] = field(default_factory=list, hash=False)
    tokens: Tokens | None = field(default=None, kw_only=True, repr=False, hash=False)
    # Cut from a file without document marks, so its sentences may be unrelated.
    artificial: bool = field(default=False, kw_only=True, repr=False)
    # The other fields of the record that it was read from.
    meta: Mapping[str, Any] = field(default_factory=dict, kw_only=True, repr=False, hash=False)
    # For messages: the file that it was read from, and its first line there.
    source: str = field(default="", kw_only=True, repr=False, compare=False)
    line: int | None = field(default=None, kw_only=True, repr=False, compare=False)
    # In a PDF, the page that the text starts on. Each PAGE_BREAK in it starts the next.
    first_page: int | None = field(default=None, kw_only=True, repr=False, compare=False)

    def __setstate__(self, state: Sequence[Any]) -> None:
        """Older pickles have no `first_page`."""
        for name, value in zip(self.__slots__, [*state, None], strict=False):
            object.__setattr__(self, name, value)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise UsageError(
                f"a Document's text is a string, not {type(self.text).__name__}. "
                "For tokens, call Document.from_tokens(sentences, tags)"
            )
        tokens = self.tokens
        if not isinstance(tokens, Tokens | None):
            raise UsageError("for tokens, call Document.from_tokens(sentences, tags)")
        if (
            tokens
            and tokens.words
            and not self.text.startswith(tokens.words[-1], tokens.starts[-1])
        ):
            raise UsageError("these tokens belong to another text. Make a new Document(text)")
        object.__setattr__(
            self, "entities", [self._checked(entity) for entity in self.entities or ()]
        )

    def _checked(self, entity: Entity | tuple[int, int, str]) -> Entity:
        if not isinstance(entity, Entity):
            if not isinstance(entity, tuple | list) or len(entity) != 3:
                raise UsageError(f"an entity is Entity(start, end, label), not {entity!r}")
            entity = Entity(*entity)
        if not isinstance(entity.label, str) or not entity.label:
            raise self.error(f"{entity} has no label", "Give it a name such as 'PER'")
        if type(entity.label) is not str:
            entity = replace(entity, label=plain_string(entity.label))
        has_integers = hasattr(entity.start, "__index__") and hasattr(entity.end, "__index__")
        if not has_integers or not 0 <= entity.start < entity.end <= len(self.text):
            raise self.error(
                f"the span {entity.start!r}-{entity.end!r} ({entity.label}) does not lie in "
                f"a text of {len(self.text)} characters",
                "Offsets are whole numbers that count characters from 0, the end exclusive",
            )
        text = self.text[entity.start : entity.end]
        if entity.text == text:
            return entity
        if entity.text:
            raise self.error(
                f"the span {entity.start}-{entity.end} covers {text!r}, not {entity.text!r}",
                "Correct its offsets",
            )
        return replace(entity, text=text)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSONL record: `text`, `entities`, and the other fields that were read."""
        spans = list(map(span_record, self.entities))
        for span, page in zip(spans, self.pages(), strict=False):
            span["page"] = page
        record = {"text": self.text, "entities": spans}
        return record | {key: value for key, value in self.meta.items() if key not in record}

    def pages(self) -> list[int]:
        """Return the page of each entity, from 1. Only a PDF has pages."""
        if self.first_page is None:
            return []
        breaks = [found.start() for found in re.finditer(PAGE_BREAK, self.text)]
        return [self.first_page + bisect_left(breaks, entity.start) for entity in self.entities]

    def _repr_html_(self) -> str:
        return notebook.view(self)

    def error(self, cause: str, remedy: str) -> DataError:
        """Return an error that names where this document came from."""
        return DataError(cause, remedy, self.source, self.line)

    @property
    def sentences(self) -> list[list[str]]:
        """The given tokens of each sentence."""
        tokens = self.given_tokens()
        return tokens.by_sentence(tokens.words)

    @property
    def tags(self) -> list[list[str]]:
        """The outer entities as IOB2 tags on the given tokens of each sentence."""
        return self.given_tokens().tags(without_overlaps(self.entities))

    def given_tokens(self) -> Tokens:
        """Return the tokens, or raise an error if this is raw text."""
        if self.tokens is None:
            raise UsageError("this Document is raw text without tokens. Use its text and entities")
        return self.tokens

    @classmethod
    def from_tokens(
        cls,
        sentences: Sequence[Sequence[str]],
        tags: Sequence[Sequence[str | None]] | None = None,
        *,
        columns: Mapping[str, Sequence[Sequence[str]]] | None = None,
        **others: Any,
    ) -> Document:
        """Build a document from sentences of tokens.

        Its text has a space between tokens and a line break between sentences.

        Args:
            sentences: A list of tokens for each sentence.
            tags: A list of tags for each sentence, in any scheme. None is an unknown tag.
            columns: More values for each token, by name, as in `{"pos": [["NNP", "VBZ"]]}`.
            **others: Other fields of the document, such as `meta`.
        """
        lengths = sentence_lengths(sentences, "Document.from_tokens")
        place = others.get("source", ""), others.get("line")
        return document_of_words(
            flatten(sentences, lengths, "token", *place),
            list(accumulate(lengths, initial=0)),
            None if tags is None else flatten(tags, lengths, "tag", *place),
            {
                name: flatten(values, lengths, f"{name} value", *place)
                for name, values in (columns or {}).items()
            },
            **others,
        )


class _Unfrozen:
    __slots__ = Document.__slots__


def unchecked_document(*fields: Any, first_page: int | None = None) -> Document:
    """Make a Document from all its fields in order. Filling and then freezing is thrice as fast."""
    new: Any = _Unfrozen()
    new.text, new.entities, new.tokens, new.artificial, new.meta, new.source, new.line = fields
    new.first_page = first_page
    new.__class__ = Document
    return cast(Document, new)


def document_of_words(
    words: Sequence[str],
    sentence_offsets: Sequence[int],
    tags: Sequence[str | None] | None,
    columns: Mapping[str, Sequence[str]],
    lines: Sequence[int] = (),
    **others: Any,
) -> Document:
    """Do the work of `Document.from_tokens`, for values that are already flat and checked."""
    sentences = [(start, stop) for start, stop in pairwise(sentence_offsets) if start < stop]
    text = "\n".join([" ".join(words[start:stop]) for start, stop in sentences])
    starts = list(accumulate(map(add, map(len, words), repeat(1)), initial=0))
    spans = [
        (starts[offset + first], starts[offset + end] - 1, label)
        for offset, stop in (sentences if tags else ())
        for first, end, label in spans_from_tags((tags or ())[offset:stop])
    ]
    tokens = Tokens(words, starts[:-1], sentence_offsets, columns, tags, lines)
    document = Document(text, tokens=tokens, **others)
    document.entities.extend([Entity(a, b, label, text[a:b]) for a, b, label in spans])
    return document


def span_record(entity: Entity, confidence_key: str = "confidence") -> dict[str, Any]:
    """Return an entity as JSON holds it."""
    start, end = int(entity.start), int(entity.end)
    span = {"start": start, "end": end, "label": entity.label, "text": entity.text}
    if entity.confidence is not None:
        span[confidence_key] = entity.confidence
    return span if entity.id is None else span | {"id": entity.id}


def without_overlaps(entities: Iterable[Entity]) -> list[Entity]:
    """Return in order the entities that overlap no longer one. Of equals, the earliest stays."""
    longest_first = sorted(entities, key=lambda entity: (entity.start - entity.end, entity.start))
    kept, taken = [], bytearray(max((entity.end for entity in longest_first), default=0))
    for entity in longest_first:
        if not (taken[entity.start] or taken[entity.end - 1]):  # a longer one cannot lie within it
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            kept.append(entity)
    return sorted(kept, key=lambda entity: entity.start)


def sentence_lengths(sentences: Sequence[Sequence[Any]], call: str) -> list[int]:
    """Return the number of items in each sentence, refusing anything but a list of lists."""
    if not _is_list_of_lists(sentences):
        raise UsageError(
            f'{call} takes a list of sentences, each a list: {call}([["Ada", "lives"]])'
        )
    return list(map(len, sentences))


def _is_list_of_lists(value: Any) -> bool:
    return is_list_like(value) and all(map(is_list_like, value))


def flatten(
    sentences: Sequence[Sequence[Any]],
    lengths: list[int],
    what: str,
    source: str = "",
    line: int | None = None,
) -> list[Any]:
    """Join the strings of all sentences into a flat list. Only a tag may be None."""
    if not _is_list_of_lists(sentences):
        raise UsageError(f"give the {what}s as a list for each sentence: [[...], [...]]")
    if len(sentences) != len(lengths):
        cause = f"there are {len(lengths)} sentences but {len(sentences)} lists of {what}s"
        raise DataError(cause, "Give one list for each sentence", source, line)
    for number, (values, length) in enumerate(zip(sentences, lengths, strict=True), 1):
        if len(values) != length:
            cause = f"sentence {number} has {length} tokens but {len(values)} {what}s"
            raise DataError(cause, f"Give one {what} for each token", source, line)
    flat = list(chain.from_iterable(sentences))
    if len(flat) != sum(lengths):
        raise UsageError(f"a list of {what}s gives more or fewer than its length. Use plain lists")
    kinds = set(map(type, flat))
    allowed = (str, type(None)) if what == "tag" else str
    may_be_empty = what.endswith("value")
    if not all(issubclass(kind, allowed) for kind in kinds) or (not may_be_empty and "" in flat):
        for number, values in enumerate(sentences, 1):
            for value in values:
                if not isinstance(value, allowed) or (value == "" and not may_be_empty):
                    cause = f"sentence {number} has the {what} {value!r}"
                    raise DataError(cause, f"Give each {what} as text, not empty", source, line)
    return flat if kinds <= {str, type(None)} else [item and plain_string(item) for item in flat]
