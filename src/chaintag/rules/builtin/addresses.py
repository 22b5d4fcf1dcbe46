"""Detectors of e-mail addresses, URLs and IP addresses."""

import ipaddress
import re
from collections.abc import Iterator

from chaintag.rules.builtin.ascii_text import LETTER, UNSPACED_LETTER, Detector, Span, follows

# Chinese or Thai prose may touch an address, so a part is written either in such a script or not.
_WORD = rf"[\w{LETTER}]"
_LABEL = rf"{_WORD}(?:[\w{LETTER}-]*{_WORD})?"
_TOP_LEVEL = rf"xn--[a-z\d-]*[a-z\d]|[a-z]{{2,}}|{LETTER}{{2,}}"
_HOST = (
    rf"(?:(?:{_LABEL}|{UNSPACED_LETTER}+)\.)+(?:{_TOP_LEVEL})"
    rf"|(?:{_LABEL}\.)*{UNSPACED_LETTER}+\.{UNSPACED_LETTER}{{2,}}"
)
_MAILBOX = rf"{_WORD}(?:\.?[\w{LETTER}'&%+-])*\.?|{UNSPACED_LETTER}+"

_IN_PATH = rf"[\w{LETTER}{UNSPACED_LETTER}!#$%&'*+,./:;=?@~-]"
_BRACKETED = rf"\({_IN_PATH}*\)|\[{_IN_PATH}*\]"
# Punctuation after an address is no part of it, but a bracket that the address opened is.
_PATH = rf"(?:{_IN_PATH}|{_BRACKETED})*(?:[\w{LETTER}{UNSPACED_LETTER}/=]|{_BRACKETED})"
_AFTER_HOST = rf"(?::\d+)?(?:[/?#]{_PATH}|/)?"
_SERVER = rf"(?:[\w.:%~-]+@)?(?:{_HOST}|{_LABEL}(?:\.{_LABEL})*|\[[\da-f:.]+\])"
# Without a scheme or www, only a path and a well-known ending tell an address from a file's name.
_WELL_KNOWN = "com|org|net|edu|gov|info|io|co|me|ly|eu|uk|de|fr|es|it|nl|ca|au|in|jp|cn|br|ru"

_HEX = r"[\da-f]{1,4}"
_IP_VERSION_4 = re.compile(rb"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d|\.\d)")


def email() -> Detector:
    """Return the detector of addresses whose domain has a dot."""
    return Detector(rf"(?i)(?:{_MAILBOX})@(?:{_HOST})")


def url() -> Detector:
    """Return the detector of addresses with a scheme, with www, or with a path."""
    return Detector(
        rf"(?i)(?:(?:https?|s?ftp)://{_SERVER}|www\.(?:{_HOST})){_AFTER_HOST}"
        rf"|(?:{_LABEL}\.)+(?:{_WELL_KNOWN})/{_PATH}"
    )


def ip() -> Detector:
    """Return the detector of IP addresses of versions 4 and 6."""
    return Detector(
        rf"(?i)\w*(?:(?::{_HEX}){{0,6}}::|(?::{_HEX}){{6}})[\w:]*(?:\.\d+)*|\d+(?:\.\d+){{3,}}",
        _ip_addresses,
    )


def _ip_addresses(text: bytes, start: int, end: int) -> Iterator[Span]:
    if b":" in text[start:end]:
        # A word and a colon may come first, as in "IP:2001:db8::1", and a colon may follow.
        for first in (start, text.index(b":", start) + 1):
            for stop in (end, end - text.endswith(b":", start, end)):
                if _is_ip_address(text[first:stop]):
                    yield first, stop
                    return
    for found in _IP_VERSION_4.finditer(text[start:end]):
        # Some programs pad each part to three digits, but 100.250.000.000 is an amount.
        is_padded = len(found[0]) == 15 and not found[0].endswith(b"000")
        plain = re.sub(rb"\b0+(?=\d)", b"", found[0]) if is_padded else found[0]
        if _is_ip_address(plain) and not follows(rb"\b[vV]", text, start + found.start()):
            yield start + found.start(), start + found.end()


def _is_ip_address(candidate: bytes) -> bool:
    try:
        ipaddress.ip_address(candidate.decode())
    except ValueError:
        return False
    return bool(re.search(rb"\d", candidate))  # unlike :: and bad::cafe in prose and code
