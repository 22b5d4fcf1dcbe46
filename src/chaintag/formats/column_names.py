"""Which keys and header cells only name a field. Any other may be data, such as a person's name."""

import re
from functools import lru_cache

_COLUMN_WORDS = frozenset(
    """
    account action active addr address age agent amount answer assigned assignee at author balance
    bcc billing birth birthday body brand by card case category cc channel city class client closed
    code col column comment comments company contact content cost count country county created
    currency customer data date day department desc description detail details diagnosis dob doc
    document due e email employee end entity event family feedback field file first firstname from
    full gender given group home iban id index info invoice ip issue item job key kind label
    language last lastname level line link location mail manager message middle mobile modified
    month name names no note notes nr num number of on opened order organisation organization owner
    page parent patient payment person phone post postal postcode price priority product project qty
    quantity question rate rating reason recipient record ref reference region remarks reply report
    request resolution response result review role row score sender sentence sentiment sex shipping
    size source ssn start state status street subject summary surname tag tags target team tel
    telephone text ticket time timestamp title to topic total town type unit unnamed updated url
    user username value version website work year zip
    """.split()
)

_IDENTIFIER = re.compile(r"(?!.*\d{3})[a-z_][A-Za-z\d_]*")


@lru_cache(maxsize=4096)
def is_usual_name(name: str) -> bool:
    """Return whether a name is made of the words that columns are usually called."""
    words = re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name)
    return not re.search(r"\d\D*\d\D*\d|@", name) and _COLUMN_WORDS.issuperset(
        map(str.lower, words)
    )


@lru_cache(maxsize=4096)
def is_column_name(name: str) -> bool:
    """Return whether a name is a usual one, or is spelt as a program would: due_by, dueBy."""
    return bool(_IDENTIFIER.fullmatch(name)) or is_usual_name(name)
