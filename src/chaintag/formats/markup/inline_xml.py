"""XML with an element for each text, and in it one for each entity: usaddress, AnyStyle."""

import re
import shlex
from collections import Counter
from typing import TYPE_CHECKING

from chaintag.document import Document
from chaintag.formats.findings import Reading
from chaintag.formats.offsets import RawSpan, SpanRecord
from chaintag.formats.source import MAX_DEPTH, Source
from chaintag.formats.spans import exact_document

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_PROLOGUE = r"\s*+(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\])?\s*>)\s*+)*+"
_OPENING = re.compile(rf"{_PROLOGUE}<([\w:.-]+)[^<>]*>{_PROLOGUE}(?:<([\w:.-]+))?", re.DOTALL)
_KNOWN = re.compile(r"\w+Collection \w+|dataset sequence")
_OFFSETS = {"start", "begin", "offset", "charoffset", "spans"}
_LINE = " line"  # an attribute of ours, which no XML can have


def sniff(source: Source) -> bool:
    """Return whether it opens as a known corpus does.

    Labelled data may be any XML but a web page.
    """
    if not (opening := _OPENING.match(source.head)):
        return False
    root, child = opening.groups()
    is_nested = child is not None and f"</{child}>" in source.head
    is_xml = is_nested or source.extension == ".xml" or source.head.startswith("<?xml")
    is_data = source.reads_labels and is_xml and root.lower() not in ("html", "body", "div", "p")
    return is_data or bool(_KNOWN.fullmatch(f"{root} {child}"))


def read(source: Source) -> Reading:
    """Read a document from each text. With an element a word, a run of one type is one entity."""
    root = _parse(source)
    if source.reads_labels:
        _refuse_stand_off(root, source)
    elements = _texts(root, source)
    marks = [mark for element in elements for mark in element]
    phrases = sum(len((mark.text or "").split()) > 1 for mark in marks)
    is_by_word = phrases < 0.05 * len(marks) and not any(map(_has_own_words, elements))

    def document(element: "Element") -> Document:
        line = int(element.attrib.pop(_LINE))
        text, spans = _flattened(element)
        if not source.reads_labels:
            return Document(text, meta=element.attrib, source=source.name, line=line)
        spans = _runs(spans, source) if is_by_word else spans
        return exact_document(SpanRecord(text, spans, element.attrib, source.name, line), source)

    description = f"a text in each <{elements[0].tag}>"
    return Reading(map(document, elements), has_labels=bool(marks), description=description)


def _parse(source: Source) -> "Element":
    from xml.etree.ElementTree import Element, ParseError, TreeBuilder

    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import DefusedXMLParser

    def element(tag: str, attributes: dict[str, str]) -> Element:
        line = str(parser.parser.CurrentLineNumber)
        return Element(tag.rpartition("}")[2], attributes | {_LINE: line})

    parser = DefusedXMLParser(target=TreeBuilder(element_factory=element))
    try:
        parser.feed(source.whole().lstrip())
        root: Element = parser.close()
    except DefusedXmlException as error:
        cause = "this XML declares entities, which are never expanded"
        raise source.error(cause, "Write out their text, and remove the DOCTYPE") from error
    except ParseError as error:
        cause = f"this is not valid XML ({str(error).partition(':')[0]})"
        remedy = "Correct it, with &amp; for & and &lt; for <; for plain text, use --format text"
        raise source.error(cause, remedy, error.position[0]) from error
    level = [root]
    for _ in range(MAX_DEPTH):
        if not (level := [child for parent in level for child in parent]):
            return root
    raise source.too_deep(int(level[0].attrib[_LINE]))


def _refuse_stand_off(root: "Element", source: Source) -> None:
    """Refuse XML whose elements give offsets.

    Elements that only point into a text would be read as marks of their own.
    """
    leaves = (element for element in root.iter() if not len(element))
    pointer = next((e for e in leaves if _OFFSETS & {*map(str.lower, e.attrib)}), None)
    between = (text for e in root.iter() for text in (e.tail, len(e) and e.text) if text)
    if pointer is not None and not any(map(str.strip, between)):
        raise source.error(
            f"<{pointer.tag}> gives offsets, but only marks inside the text are read",
            'Convert it to JSONL such as {"text": "Ada left", "label": [[0, 3, "PER"]]}',
            int(pointer.attrib[_LINE]),
        )


def _has_own_words(element: "Element") -> bool:
    """Return whether words stand between an element's children.

    Punctuation may stand between the fields of a string.
    """
    between = [element.text, *(child.tail for child in element)]
    return any(letter.isalnum() for text in between for letter in text or "")


def _texts(root: "Element", source: Source) -> list["Element"]:
    """Return the outermost elements that hold words, or marks with nothing below them."""
    given = source.options.text_field
    level = list(root.iter(given)) if given else [root]
    while not given and _only_wrap(level, root):
        level = [child for element in level for child in element]
    if len({element.tag for element in level}) == 1:
        return level
    parents = (element for outer in root for element in outer.iter())
    marked = Counter(e.tag for e in parents if any(child.text and not len(child) for child in e))
    remedy = "Read it as plain text with --format text"
    if marked:
        likeliest = shlex.quote(marked.most_common(1)[0][0])
        remedy = f"If entities are marked inside one, name it, as in --text-field {likeliest}"
    names = ", ".join(dict.fromkeys(element.tag for element in root.iter()))[:100]
    raise source.error(f"it is not clear which element holds the texts (there are {names})", remedy)


def _only_wrap(level: list["Element"], root: "Element") -> bool:
    """Return whether elements have no words of their own, and hold texts rather than marks."""
    children = [child for element in level for child in element]
    is_list = level == [root] and len({child.tag for child in children}) == 1
    return not any(map(_has_own_words, level)) and (is_list or any(map(len, children)))


def _flattened(element: "Element") -> tuple[str, list[RawSpan]]:
    """Return an element's text and its marks, without the space that only lays out fields."""
    are_fields = len(element) > 0 and not _has_own_words(element)

    def between(text: str | None) -> str:
        return (re.sub(r"\s+", " ", text or "") or " ") if are_fields else text or ""

    text, spans = between(element.text).lstrip(" " * are_fields), []
    for child in element:
        inner, marks = _flattened(child)
        if are_fields and not marks:
            inner = inner.strip()
        start, details = len(text), {key.lower(): value for key, value in child.attrib.items()}
        label = details.get("type") or details.get("label") or child.tag
        spans.append(RawSpan(start, start + len(inner), label, int(details[_LINE])))
        spans += [mark._replace(start=start + mark.start, end=start + mark.end) for mark in marks]
        text += inner + between(child.tail)
    return text.removesuffix(" " * are_fields), spans


def _runs(spans: list[RawSpan], source: Source) -> list[RawSpan]:
    runs: list[RawSpan] = []
    for span in spans:
        if runs and runs[-1].label == span.label and span.start - runs[-1].end == 1:
            runs[-1] = runs[-1]._replace(end=span.end)
            source.count("words joined to the entity before them, which has their type", span.line)
        else:
            runs.append(span)
    return runs
