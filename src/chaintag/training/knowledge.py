"""What a model may know besides its training words: columns, word lists, vectors, an encoder."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from chaintag.document import Document
from chaintag.errors import DataError, UsageError, warn
from chaintag.features.dense.encoder import Encoder, Encoding
from chaintag.features.dense.vector_sources import load_vectors
from chaintag.features.dense.vectors import VECTOR_OFFSETS, WordVectors
from chaintag.features.lexicon import Lexicon
from chaintag.features.space import FeatureSpace
from chaintag.features.templates import Layout
from chaintag.files import StrPath
from chaintag.formats.decoding import read_text
from chaintag.token_batch import TokenBatch, words_by_document
from chaintag.training.presets import Recipe

LexiconFiles = Mapping[str, StrPath] | Iterable[str] | str

_NAME = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class Knowledge:
    columns: Sequence[str] = ()
    lexicons: Mapping[str, Lexicon] = field(default_factory=dict)
    vectors: WordVectors | None = None
    encoder: Encoder | None = None

    @classmethod
    def load(
        cls,
        use_columns: Sequence[str] | None,
        lexicon: Mapping[str, str],
        vectors: StrPath | None,
        encoder: StrPath | None,
    ) -> "Knowledge":
        """From the options of `train`."""
        columns = use_columns.split(",") if isinstance(use_columns, str) else use_columns or ()
        return cls(
            [_name("column", name.strip()) for name in columns],
            {name: _read_lexicon(path) for name, path in lexicon.items()},
            None if vectors is None else load_vectors(_path("vectors", vectors)),
            None if encoder is None else Encoder(_path("encoder", encoder)),
        )


def lexicon_files(lexicon: LexiconFiles | None) -> dict[str, str]:
    """Each word list's file by its name, from a dict or from strings of the form NAME=FILE."""
    if isinstance(lexicon, Mapping):
        return {_name("lexicon", name): _path("lexicon", path) for name, path in lexicon.items()}
    files: dict[str, str] = {}
    for given in [lexicon] if isinstance(lexicon, str | os.PathLike) else lexicon or ():
        name, _, path = str(given).partition("=")
        if not path or name in files:
            raise UsageError(f"a lexicon is NAME=FILE, each with its own name, not {given!r}")
        files[_name("lexicon", name)] = path
    return files


def _path(option: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise UsageError(f"{option} takes a path or a name, not a {type(value).__name__}")
    return str(os.fspath(value))


def _name(kind: str, name: str) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise UsageError(f"a {kind}'s name has only letters, digits and _ . - unlike {name!r}")
    return name


def _read_lexicon(path: str) -> Lexicon:
    text = "".join(read_text(path, path, None)).replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise DataError("the lexicon is empty", "Write one name on each line", path)
    if tab := "\t" in text and re.search(r"\S *\t[ \t]*\S", text):
        line = text.count("\n", 0, tab.start()) + 1
        raise DataError("this line has several columns", "Keep only the names", path, line)
    return Lexicon(text)


def new_space(
    recipe: Recipe, knowledge: Knowledge, documents: Sequence[Document], batch: TokenBatch
) -> FeatureSpace:
    """A space without features yet, with the templates that this data and knowledge allow."""
    templates = list(recipe.templates)
    with_tokens = [d.given_tokens().columns for d in documents if d.given_tokens().words]
    if any("column:pos" in text for text in templates) and not all("pos" in c for c in with_tokens):
        templates = [text for text in templates if "column:pos" not in text]
        if any("pos" in columns for columns in with_tokens):
            warn("only part of the data has a POS column, so the model does without it")
    for name in knowledge.columns:
        if not all(name in columns for columns in with_tokens):
            present = ", ".join(sorted(set.intersection(*map(set, with_tokens)))) or "none"
            cause = f"the data has no column '{name}' (its other columns: {present})"
            raise DataError(cause, "Name a file's columns with --columns", documents[0].source)
        column = f"column:{name}"
        templates += [f"{column}[{offset}]" for offset in range(-2, 3)]
        templates += [f"{column}[{offset}] {column}[{offset + 1}]" for offset in range(-2, 2)]
    for name in knowledge.lexicons:
        column = f"lexicon:{name}"
        templates += [f"{column}[{offset}] casing[{offset}]" for offset in (-1, 0, 1)]
        templates += [f"{column}[0]", f"elsewhere: {column}[0]"]
    levels = knowledge.vectors.clusters.shape[1] if knowledge.vectors else 0
    templates += [f"cluster{level}[{at}]" for level in range(levels) for at in VECTOR_OFFSETS]

    encoding = None
    if encoder := knowledge.encoder:
        encoding = Encoding.fit(encoder, encoder.encode_corpus(words_by_document(batch)))
    layout = Layout(list(dict.fromkeys(templates)), levels)
    return FeatureSpace(
        layout, lexicons=knowledge.lexicons, vectors=knowledge.vectors, encoding=encoding
    )
