"""Comments that start a document."""

import re

_OPENING = re.compile(r"# ?(newdoc|begin document)\b")
# As in "#doc_id = a" and HIPE's "# hipe2022:document_id = a".
DOCUMENT_ID = re.compile(r"#+ ?(?:\w+:)?doc(?:ument)?[ _-]?(?:id|name)? ?[=:]\s*(\S.*)", re.I)


class DocumentComments:
    """Follows a file's comments, since some files repeat a document's id above each sentence."""

    def __init__(self) -> None:
        self._id: str | None = None

    def starts_document(self, comment: str) -> bool:
        """Return whether the file's next comment starts a document."""
        if match := DOCUMENT_ID.match(comment):
            previous, self._id = self._id, match[1].strip()
            return self._id != previous
        return bool(_OPENING.match(comment))
