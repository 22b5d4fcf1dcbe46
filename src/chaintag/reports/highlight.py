"""Text with its entities marked."""

from collections.abc import Iterable, Iterator

from chaintag.core.nesting import Piece, pieces
from chaintag.document import Document
from chaintag.reports.pages import render

_COLOURS = 7  # the classes c0 to c6 in marks.css


class Palette(dict[str, str]):
    """The CSS class of each entity type, dealt out as the types are first met."""

    def __missing__(self, label: str) -> str:
        return self.setdefault(label, f"c{len(self) % _COLOURS}")


def highlighted_page(
    documents: Iterable[Document], *, shows_uncertainty: bool = False
) -> Iterator[str]:
    """Yield a page of documents, reading each only after the one before has been written."""
    texts = ((_whole(document), document) for document in documents)
    return render(
        "highlighted.html", texts=texts, palette=Palette(), shows_uncertainty=shows_uncertainty
    )


def notebook_view(document: Document) -> str:
    """Return a document as an HTML fragment whose styles reach nothing outside it."""
    return "".join(render("notebook.html", pieces=_whole(document), palette=Palette()))


def _whole(document: Document) -> Iterator[Piece]:
    return pieces(document.text, document.entities, 0, len(document.text))
