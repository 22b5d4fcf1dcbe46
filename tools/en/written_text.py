"""Labelled mail, forms, headings and table cells, from templates and the open text's own names."""

import random
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from chaintag import Document

Fillers = dict[str, list[str]]

_TEMPLATES: Fillers = tomllib.loads(Path(__file__).with_name("templates.toml").read_text("utf-8"))
_SLOT = re.compile(r"\{([+^]?)(\w+)\}")
_LABELS = {"PER": "PER", "FIRST": "PER", "LAST": "PER", "ORG": "ORG", "LOC": "LOC", "MISC": "MISC"}
_NAME = re.compile(r"[A-Z][\w'-]+(?: [\w&'-]+){0,4}")
_COMMON, _MOSTLY = 10, 0.9


def fillers_from(tagged: Iterable[Document]) -> Fillers:
    """Return the names that nearly always get one type, and the words that are seldom names."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    in_names, outside = Counter[str](), Counter[str]()
    for document in tagged:
        outside.update(re.findall(r"\b[a-z]{3,}\b", document.text))
        for entity in document.entities:
            in_names.update(entity.text.lower().split())
            labels[entity.text][entity.label] += 1
    ordinary = {w for w, count in outside.items() if count >= _COMMON and count > 4 * in_names[w]}
    fillers: Fillers = defaultdict(list, word=sorted(ordinary))
    for name, counts in sorted(labels.items()):
        [(label, count)], words = counts.most_common(1), name.split()
        is_sure = count >= _MOSTLY * counts.total() and count > (label != "PER")
        if not is_sure or not _NAME.fullmatch(name) or name.lower() in outside:
            continue
        if label == "PER" and len(words) == 2 and ordinary.isdisjoint(name.lower().split()):
            for slot, text in zip(("PER", "FIRST", "LAST"), [name, *words], strict=True):
                fillers[slot].append(text)
        elif label in ("ORG", "LOC"):
            fillers[label] += [name] * min(count, 5)
    return fillers


def written_documents(fillers: Fillers, count: int, seed: int = 0) -> Iterator[Document]:
    """Yield so many documents."""
    draw = random.Random(seed)
    for _ in range(count):
        text, entities = "", []
        for piece, label in _expanded("{document}", _TEMPLATES | fillers, draw):
            entities += [(len(text), len(text) + len(piece), label)] if label else []
            text += piece
        yield Document(text, entities)


def _expanded(template: str, lists: Fillers, draw: random.Random) -> Iterator[tuple[str, str]]:
    """Yield a template's pieces of text, each with its label if it is an entity."""
    done = 0
    for slot in _SLOT.finditer(template):
        yield template[done : slot.start()], ""
        case, name, done = slot[1], slot[2], slot.end()
        recase = {"^": str.upper, "+": str.capitalize, "": str}[case]
        for piece, label in _expanded(draw.choice(lists[name]), lists, draw):
            yield recase(piece), (_LABELS.get(name, label) if piece else "")
    yield template[done:], ""
