"""The rules that `--rule` names, and the model that is made of nothing else."""

import os
from pathlib import Path

from chaintag.chain.weights import zero_weights
from chaintag.containers import plain_string
from chaintag.errors import UsageError
from chaintag.features.space import FeatureSpace
from chaintag.features.templates import Layout
from chaintag.labels import Labels
from chaintag.tagger.model import Model
from chaintag.tagger.rules import Rule, Rules
from chaintag.text import TokenizerSettings
from chaintag.training.knowledge import Named, named_values, read_terms


def read_rules(given: Named | None, encoding: str | None) -> list[Rule]:
    """In a dict, a type may have a list of sources. A rule that cannot run is refused here."""
    rules = [
        _rule(label, source, encoding)
        for label, sources in named_values("rule", given)
        for source in (sources if isinstance(sources, list | tuple) else [sources])
    ]
    Rules([rule for rule in rules if rule.kind != "terms"])
    return rules


def _rule(label: str, source: object, encoding: str | None) -> Rule:
    if not isinstance(label, str) or not label.strip() or not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"a rule is a type with a file, re:REGEX or builtin:NAME, not {label!r} with {source!r}"
        )
    label, text = plain_string(label).strip(), os.fspath(source)
    kind, _, content = text.partition(":")
    if isinstance(source, str) and kind in ("re", "builtin"):
        return Rule(label, kind, content, f"{label}={text}")
    return Rule(label, "terms", read_terms(text, encoding), f"{label}={Path(text).name}")


def model_without_weights(tokenizer: TokenizerSettings) -> Model:
    """Its only label is O, so it finds nothing until it is given rules."""
    space = FeatureSpace(Layout(["word[0]"]))
    return Model(Labels([], "bio"), space, zero_weights(0, 1), tokenizer, 0.0, 1.0, {})
