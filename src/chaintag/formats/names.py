"""What the name of a column or a field says that it holds."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from chaintag.errors import warn

# Each role's names, the surest first.
_NAMES = {
    "word": "word words token tokens form wordform tok char character text",
    "tag": "predicted ner nertag nertags nerlabel nerlabels ne netag necoarselit label labels tag"
    " tags bio biotag biotags iob iobtag iob2 entity entitytag entitytype gold",
    "pos": "pos postag postags upos upostag partofspeech",
    "sentence": "sentenceid sentid sentence sent sentenceno sentencenumber sentencenum sentenceidx"
    " sentenceindex sentno sentidx sid",
    "document": "documentid docid document doc",
    "other": "id index idx tokenid wordid lemma xpos feats head deprel deps chunk chunktag",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Return a name without case and punctuation, so that full_text is fullText."""
    return re.sub(r"[\W_]", "", name.casefold())


def role_of(name: str) -> str | None:
    """Return what a column or field of this name holds."""
    return _ROLES.get(plain(name))


def named(role: str, names: Sequence[str]) -> list[int]:
    """Return the positions of the names that mean a role, the surest first."""
    return [names.index(name) for name in spelled_like(_NAMES[role].split(), names)]


def spelled_like(wanted: Iterable[str], names: Iterable[str]) -> list[str]:
    """Return those of the names whose plain form is wanted, in the order of the wanted ones."""
    found = {plain(name): name for name in reversed(list(names))}
    return [found[name] for name in wanted if name in found]


def free_name(name: str, reserved: Collection[str], others: Collection[str]) -> str:
    """Return the name of an input's field beside the `reserved` fields of the output."""
    new = name
    while new in reserved or (new != name and new in others):
        new = f"input_{new}"
    if new != name:
        warn(f'the input\'s "{name}" is written as "{new}", since the output has its own')
    return new
