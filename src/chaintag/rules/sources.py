"""The rules that `--rule` names."""

import os
import re
from pathlib import Path

from chaintag.errors import UsageError
from chaintag.features.patterns import regex_source
from chaintag.formats.term_lists import read_terms
from chaintag.rules.matching import Rule, Rules
from chaintag.util.containers import plain_string
from chaintag.util.options import Named, named_values

_PREFIXES = {"re": "re", "builtin": "detector"}  # each with the kind of rule that it makes


def read_rules(given: Named | None, encoding: str | None = None) -> list[Rule]:
    """Read rules, and refuse any that cannot run. In a dict, a type may have a list of sources."""
    rules = [
        _rule(label, source, encoding)
        for label, sources in named_values("rule", given)
        for source in (sources if isinstance(sources, list | tuple) else [sources])
    ]
    Rules([rule for rule in rules if rule.kind != "list"])
    return rules


def _rule(label: str, source: object, encoding: str | None) -> Rule:
    if isinstance(source, re.Pattern):
        source = f"re:{regex_source(source)}"
    if not isinstance(label, str) or not label.strip() or not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"a rule is a type with a file, re:REGEX or builtin:NAME, not {label!r} with {source!r}"
        )
    label, text = plain_string(label).strip(), os.fspath(source)
    prefix, _, content = text.partition(":")
    if isinstance(source, str) and prefix in _PREFIXES:
        return Rule(label, _PREFIXES[prefix], content, f"{label}={text}")
    terms = read_terms(text, encoding)
    lines = (f"{term}\t{identifier}" if identifier else term for term, identifier in terms.items())
    return Rule(label, "list", "\n".join(lines), f"{label}={Path(text).name}")
