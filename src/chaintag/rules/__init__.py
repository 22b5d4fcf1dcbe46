"""What is found by rule and not by a model: terms, patterns, contact details, other mentions."""

from chaintag.rules.matching import Rule, Rules

__all__ = ["Rule", "Rules"]
