"""The resources that add to a preset's features: lexicons, patterns, vectors and more."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document
from chaintag.errors import DataError, UsageError, warn
from chaintag.features.dense.encoder import Encoder, Encoding
from chaintag.features.dense.spacing import documents_as_written
from chaintag.features.dense.vector_sources import CLUSTER_COUNTS, load_vectors
from chaintag.features.dense.vectors import VECTOR_OFFSETS, WordVectors
from chaintag.features.patterns import Pattern, regex_source
from chaintag.features.space import FeatureSpace
from chaintag.features.templates import Layout
from chaintag.formats.term_lists import read_terms
from chaintag.training.config import Config
from chaintag.training.presets import Recipe
from chaintag.util.options import NAMED_FORMS, Named, named_values

_NAME = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class Resources:
    """The sources of features that the options name, once they are loaded."""

    columns: Sequence[str] = ()
    lexicons: Mapping[str, str] = field(default_factory=dict)  # the terms of each, one a line
    vectors: WordVectors | None = None
    encoder: Encoder | None = None
    patterns: Mapping[str, Pattern] = field(default_factory=dict)
    templates: Sequence[str] = ()

    @classmethod
    def load(cls, config: Config) -> "Resources":
        """Load the resources that the options name. What is quick to refuse comes first."""
        given, vectors, encoder = config.use_columns, config.vectors, config.encoder
        columns = given.split(",") if isinstance(given, str) else given or ()
        encoding = config.reading.encoding
        files = {
            name: _path("lexicon", path)
            for name, path in _by_name("lexicon", config.lexicon).items()
        }
        patterns = {
            name: Pattern(regex_source(regex))
            for name, regex in _by_name("pattern", config.pattern).items()
        }
        templates = _templates(
            config.feature, {"lexicon": files, "pattern": patterns}, vectors is not None
        )
        return cls(
            [_name("column", name.strip()) for name in columns],
            {name: "\n".join(read_terms(path, encoding)) for name, path in files.items()},
            None if vectors is None else load_vectors(_path("vectors", vectors)),
            None if encoder is None else Encoder(_path("encoder", encoder)),
            patterns,
            templates,
        )


def _by_name(option: str, given: Named | None) -> dict[str, Any]:
    pairs = named_values(option, given)
    if len(dict(pairs)) < len(pairs):
        raise UsageError(f"a {option} is {NAMED_FORMS[option]}, each with its own name")
    return {_name(option, name): value for name, value in pairs}


def _templates(
    feature: Iterable[str] | None, known: Mapping[str, Iterable[str]], has_vectors: bool
) -> list[str]:
    given = [feature] if isinstance(feature, str) else feature or ()
    templates = [" ".join(str(text).split()) for text in given]
    try:
        layout = Layout(templates, len(CLUSTER_COUNTS) * has_vectors)
    except DataError as error:
        raise UsageError(f"{error.cause}. docs/evidence.md has the notation") from error
    for kind, names in known.items():
        if missing := set(layout.names_of(kind)).difference(names):
            raise UsageError(f"a feature reads the {kind} {min(missing)!r}. Give it with --{kind}")
    return templates


def _path(option: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise UsageError(f"{option} takes a path or a name, not a {type(value).__name__}")
    return str(os.fspath(value))


def _name(kind: str, name: str) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise UsageError(f"a {kind}'s name has only letters, digits and _ . - unlike {name!r}")
    return name


def new_space(
    recipe: Recipe,
    resources: Resources,
    documents: Sequence[Document],
    batch: TokenBatch,
) -> FeatureSpace:
    """Return a space without features yet, with the templates that data and resources allow."""
    templates = list(recipe.templates)
    with_tokens = [d.given_tokens().columns for d in documents if d.given_tokens().words]
    if any("column:pos" in text for text in templates) and not all("pos" in c for c in with_tokens):
        templates = [text for text in templates if "column:pos" not in text]
        if any("pos" in columns for columns in with_tokens):
            warn("only part of the data has a POS column, so the model does without it")
    templates += resources.templates
    template_columns = Layout(resources.templates, len(CLUSTER_COUNTS)).names_of("column")
    for name in [*resources.columns, *template_columns]:
        if not all(name in columns for columns in with_tokens):
            present = ", ".join(sorted(set.intersection(*map(set, with_tokens)))) or "none"
            cause = f"the data has no column '{name}' (its other columns: {present})"
            raise DataError(cause, "Name a file's columns with --columns", documents[0].source)
    for column in (f"column:{name}" for name in resources.columns):
        templates += [f"{column}[{offset}]" for offset in range(-2, 3)]
        templates += [f"{column}[{offset}] {column}[{offset + 1}]" for offset in range(-2, 2)]
    matched = [f"lexicon:{name}" for name in resources.lexicons]
    for column in matched + [f"pattern:{name}" for name in resources.patterns]:
        templates += [f"{column}[{offset}] casing[{offset}]" for offset in (-1, 0, 1)]
        templates += [f"{column}[0]", f"elsewhere: {column}[0]"]
    levels = resources.vectors.clusters.shape[1] if resources.vectors else 0
    templates += [f"cluster{level}[{at}]" for level in range(levels) for at in VECTOR_OFFSETS]

    encoding = None
    if encoder := resources.encoder:
        encoding = Encoding.fit(encoder, encoder.encode_corpus(documents_as_written(batch)))
    layout = Layout(list(dict.fromkeys(templates)), levels)
    return FeatureSpace(
        layout,
        lexicons=resources.lexicons,
        vectors=resources.vectors,
        encoding=encoding,
        patterns=resources.patterns,
    )
