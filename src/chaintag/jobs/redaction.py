"""An input given back without its entities: the work of `chaintag tag --to redacted`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from chaintag.document import Document, Entity
from chaintag.errors import warn
from chaintag.formats import Input
from chaintag.tagger.redaction import Redaction

_SHORTEST_NAME = 3  # characters; a shorter one would be in other fields by chance


def redacted(
    opened: Input, tagged: Iterator[Document], redaction: Redaction, lines: bool
) -> Iterator[str | bytes]:
    """`tagged` has the input's documents with their entities."""
    if opened.format == "text" and not lines:
        tagged = iter([_joined(tagged)])
    exposed, name = 0, ""

    def new_text(document: Document) -> str:
        nonlocal exposed, name
        others = str(list(document.meta.values()))
        names = (entity.text for entity in redaction.chosen(document.entities))
        if any(len(text) >= _SHORTEST_NAME and text in others for text in names):
            exposed, name = exposed + 1, document.source
        return redaction.apply(document.text, document.entities)

    assert opened.rewrite
    yield from opened.rewrite(map(new_text, tagged))
    next(tagged, None)  # so that the reader reaches its end, and gives its notes
    if exposed:
        warn(
            f"{name}: only the text is redacted. Records in which another field still has one of "
            f"its names: {exposed:,}"
        )


def _joined(parts: Iterable[Document]) -> Document:
    """A long text is tagged in parts, but a name found in one must go from all."""
    texts, entities, offset = [], list[Entity](), 0
    for part in parts:
        texts.append(part.text)
        entities += [replace(e, start=e.start + offset, end=e.end + offset) for e in part.entities]
        offset += len(part.text)
    return Document("".join(texts), entities)
