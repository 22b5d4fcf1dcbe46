"""What the name of a field says of its values, where a value alone would not show it."""

import re
from functools import lru_cache

_PERSON = "PER"
# For each type, the names of its fields and the values that fit. A spreadsheet drops leading zeros.
_KINDS = {
    "SSN": (r"(?:.*[^a-z])?(?:ssn|social.?security).*", r"\d{7,9}"),
    "PHONE": (
        r"(?:.*[^a-z])?(?:(?:tele)?phone|tel|mobile|fax)(?:.?(?:number|no|\d))?",
        r"\W*(?:\d\W{0,3}){7,15}",
    ),
    _PERSON: (
        r"(?:.*[^a-z])?(?:(?:first|last|given|family|middle|full).?name|surname)",
        r"[^\W\d]\D{1,60}",
    ),
}


def type_by_field(field: str, value: str, person_type: str) -> str | None:
    """Return the type of a whole value, such as "SSN" for nine digits in the column `ssn`."""
    label = type_of_field(field)
    if label and re.fullmatch(_KINDS[label][1], value):
        return person_type if label == _PERSON else label
    return None


@lru_cache(maxsize=4096)
def type_of_field(field: str) -> str | None:
    """Return the type that the values of a field of this name have, if they fit it."""
    return next(
        (label for label, (names, _) in _KINDS.items() if re.fullmatch(names, field.lower())), None
    )
