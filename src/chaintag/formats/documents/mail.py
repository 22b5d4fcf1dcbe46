"""Mail, decoded: one message (EML) or many (mbox)."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from chaintag.document import Document
from chaintag.formats.decoding import decode
from chaintag.formats.documents.extraction import MAX_PAGE, documents_of, reading_as, too_large
from chaintag.formats.documents.web_page import text_of_html
from chaintag.formats.source import Source

if TYPE_CHECKING:  # every file is sniffed, and few need the slow import of `email`
    from email.message import EmailMessage

_SHOWN_HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Subject")
_ENVELOPE = rb"From \S+ [^\n]{0,99}\d:\d\d[^\n]{0,99}\n"  # the line before each message of an mbox
_NEXT_MESSAGE = re.compile(rb"\n(?=%b[!-9;-~]+:)" % _ENVELOPE)
_HEADERS = re.compile(rb"(?:%b)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++" % _ENVELOPE)
# People do not type these, so a letter that starts with "To:" is still plain text.
_MAILERS_HEADER = re.compile(rb"(?im)^(?:Message-ID|MIME-Version|Received|Return-Path):")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_OVERLAP = 1000  # bytes, so that an envelope is found though it lies across two pieces


def sniff(source: Source) -> bool:
    """Return whether a file is named as mail, or starts with headers that a mail program wrote."""
    headers = _HEADERS.match(source.magic)
    is_mail = headers and (_MAILERS_HEADER.search(headers[0]) or headers[0].startswith(b"From "))
    return source.extension in (".eml", ".mbox") or bool(is_mail)


def read(source: Source) -> Iterator[Document]:
    """Yield each message's people, subject and text. Those of an mbox have their number."""
    is_mbox = source.magic.startswith(b"From ") and source.extension != ".eml"
    for number, content in enumerate(_messages(source, is_mbox), 1):
        text = source.attempt(_text_of_mail, content, number if is_mbox else None, source)
        if text is not None:
            yield from documents_of(text, source, {"message": number} if is_mbox else {})


def _messages(source: Source, is_mbox: bool) -> Iterator[bytes]:
    """The module `mailbox` needs a file on disk, and cuts at any line that starts with From."""
    held = bytearray()
    for piece in source.data:
        searched = max(len(held) - _OVERLAP, 0)
        held += piece
        while is_mbox and (found := _NEXT_MESSAGE.search(held, searched)):
            yield bytes(held[: found.end()])
            del held[: found.end()]
            searched = 0
        if len(held) > MAX_PAGE:
            raise too_large("a message is larger than", MAX_PAGE, "bytes", source)
    yield bytes(held)


def _text_of_mail(content: bytes, number: int | None, source: Source) -> str:
    import email.policy

    with reading_as("mail" if number is None else f"mail, in message {number}", source):
        content = content.removeprefix(b"\xef\xbb\xbf")
        message = email.message_from_bytes(content, policy=email.policy.default)
        return "\n\n".join(_paragraphs(message, source)).replace("\r\n", "\n")


def _paragraphs(part: "EmailMessage", source: Source) -> Iterator[str]:
    for shown in _SHOWN_HEADERS:
        values = (value for name, value in part.raw_items() if name.lower() == shown.lower())
        yield from (f"{shown}: {_header_text(value, source)}" for value in values)
    kind = part.get_content_type()
    if kind in _ENCRYPTED:
        raise source.error("this mail is encrypted or sealed", "Save it as readable mail first")
    if part.is_multipart():
        inner: Any = part.get_payload()
        texts = ["\n\n".join(_paragraphs(each, source)) for each in inner]
        if kind == "multipart/alternative" and texts:
            # The plain form comes first, but may only say that the mail needs an HTML reader.
            longest = max(texts, key=len)
            texts = [texts[0] if 2 * len(texts[0]) >= len(longest) else longest]
        yield from filter(None, texts)
    elif kind in ("text/plain", "text/html"):
        text = _decoded(part, source)
        yield text_of_html(text, source) if kind == "text/html" else text.strip("\r\n")
    elif not kind.endswith("-signature"):
        source.count("attachments that are not text, and were not read")


def _header_text(raw: str, source: Source) -> str:
    """As a subject is parsed, since the parser of addresses drops comments and odd recipients."""
    import email.policy

    content = re.sub(r"\s*\n\s*", " ", raw).encode("utf-8", "surrogateescape")
    text = "".join(decode([content], source.name, source.options.encoding)) if content else ""
    return str(email.policy.default.header_factory("Subject", text))


def _decoded(part: "EmailMessage", source: Source) -> str:
    """Much mail declares no charset, or one that it is not in. It is then read as a file is."""
    content: Any = part.get_payload(decode=True)
    try:
        charset = part.get_content_charset("ascii")
        return str(content, "cp1252" if charset == "iso-8859-1" else charset)  # as browsers do
    except (LookupError, ValueError):
        return "".join(decode([content], source.name, source.options.encoding))
