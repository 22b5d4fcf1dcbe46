"""Tagged texts, as a person reads them on a terminal."""

from collections.abc import Iterable, Iterator
from itertools import cycle

from click import style

from chaintag.cli.console import printable
from chaintag.core.nesting import pieces
from chaintag.document import Document

_COLOURS = ("cyan", "yellow", "magenta", "green", "blue", "red")


def highlighted(
    documents: Iterable[Document], coloured_types: Iterable[str], shows_certainty: bool
) -> Iterator[str]:
    """Yield each text with its entities in brackets, as in [University of [Oslo LOC] ORG]."""
    colours = dict(zip(coloured_types, cycle(_COLOURS), strict=False))

    def coloured(text: str, label: str) -> str:
        return style(text, fg=colours[label], bold=True) if text and label in colours else text

    def plain(text: str) -> str:
        return printable(text.replace("\r\n", "\n"))

    for document in documents:
        if shows_certainty:
            score, sentence = document.meta["score"], document.meta["doubtful_sentence"]
            yield plain(f"# score {score:.3f}, least sure of: {' '.join(sentence.split())}\n")
        shown, around, bracket = [], [""], ""  # `around` has the types of the open entities
        for text, opens, closes in pieces(document.text, document.entities, 0, len(document.text)):
            part = bracket + text + (f" {closes.label}]" if closes else "")
            shown.append(coloured(plain(part), around.pop() if closes else around[-1]))
            bracket = "[" if opens else ""
            around += [opens.label] if opens else []
        yield "".join(shown).removesuffix("\n") + "\n"
