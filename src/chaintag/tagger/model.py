"""Everything that a trained tagger is, and its record in the model file."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from chaintag.chain.transitions import MAX_LABELS
from chaintag.chain.weights import zero_weights
from chaintag.core.arrays import Floats
from chaintag.core.labels import Labels
from chaintag.core.storage import Record, opened, require
from chaintag.features.dense.encoder import Encoding
from chaintag.features.dense.vectors import VECTOR_OFFSETS, WordVectors
from chaintag.features.patterns import Pattern
from chaintag.features.space import FeatureSpace, unpack
from chaintag.features.tables import KeyTable, Symbols
from chaintag.features.templates import Layout
from chaintag.jit.simd import LANES
from chaintag.rules.matching import KINDS, Rule, Rules
from chaintag.schemes import OUTSIDE
from chaintag.tagger.interiors import INNER_COLUMNS
from chaintag.text import TokenizerSettings
from chaintag.util.files import StrPath

MAX_LEVELS = 4

_KIND = "tagger"
# OWNER/NAME without a file's ending, or one of the few models that are older than owners.
_HUB_NAME = (
    r"(?!.*\.[^\W\d]\w*$)(\w[\w.-]*/\w[\w.-]*"
    r"|((al|camem|distil)?bert|(distil|xlm-)?roberta|xlnet|t5)-(small|base|x*large)[\w-]*)"
)


@dataclass(frozen=True)
class Model:
    """Labels, features and their weights, and how text is split for them."""

    labels: Labels
    space: FeatureSpace
    weights: Floats
    tokenizer: TokenizerSettings
    vote_weight: float  # of the types that a name's other mentions were given
    temperature: float  # scores are divided by it to give probabilities
    training: Mapping[str, Any]  # how it was trained, for people
    rules: Rules = field(default_factory=Rules)
    inner: "Model | None" = None  # in a nested model, the chain that runs inside each entity
    levels: int = 1  # how deep its entities nest

    @property
    def types(self) -> list[str]:
        """The types of the labels, then those that only the inner chain or rules give."""
        from_rules = (rule.label for rule in self.rules.rules if rule.label != OUTSIDE)
        inner = self.inner.types if self.inner else []
        return list(dict.fromkeys([*self.labels.types, *inner, *from_rules]))

    @property
    def input_columns(self) -> Sequence[str]:
        """The columns that its input must have beside the words, such as "pos"."""
        return self.space.input_columns

    def with_rules(self, rules: Sequence[Rule]) -> "Model":
        """Return the model with more rules. On the same span, they win over its own."""
        every = [*rules, *self.rules.rules]
        return replace(self, rules=Rules(every, by_character=self.tokenizer.by_character))

    def to_record(self) -> Record:
        settings = {
            "types": self.labels.types,
            "scheme": self.labels.scheme,
            "tokenizer": asdict(self.tokenizer),
            "vote_weight": self.vote_weight,
            "temperature": self.temperature,
            "training": self.training,
        }
        record = Record(_KIND, settings)
        record.put_weights(self.weights, len(self.labels))
        _put_space(record, self.space)
        record.settings["rules"] = [[r.label, r.kind, r.name] for r in self.rules.rules]
        for number, rule in enumerate(self.rules.rules):
            record.put_text(f"rule.{number}", rule.content)
        if self.inner:
            record.settings["levels"] = self.levels
            bare = replace(self.inner.space, lexicons={}, vectors=None, patterns={})
            record.put_part("inner", replace(self.inner, space=bare).to_record())
        return record


def model_without_weights(tokenizer: TokenizerSettings) -> Model:
    """Return a model whose only label is O, so that it finds nothing until it is given rules."""
    space = FeatureSpace(Layout(["word[0]"]))
    return Model(Labels([], "bio"), space, zero_weights(0, 1), tokenizer, 0.0, 1.0, {})


def model_path(name: StrPath) -> StrPath:
    """Return the file that a model's name stands for. A file called "en" wins over ours."""
    is_ready_made = os.fspath(name) == "en" and (Path(name).is_dir() or not os.path.lexists(name))
    return Path(__file__).parent.parent / "data" / "en.chaintag" if is_ready_made else name


def source_kind(name: str) -> Literal["file", "url", "function", "transformer"]:
    """Return what stands in a model's place. A name that could be a mistyped path is a file."""
    if os.path.lexists(name) and not name.endswith(".py"):
        return "transformer" if os.path.exists(f"{name}/config.json") else "file"  # noqa: PTH110
    if name.lower().startswith(("http://", "https://")):
        return "url"
    if re.search(r"\.py(:\w*)?$", name):
        return "function"
    is_local = os.path.lexists(name.partition("/")[0])
    return "transformer" if not is_local and re.fullmatch(_HUB_NAME, name) else "file"


def open_model(source: StrPath | bytes, *, encoder: StrPath | None = None) -> Model:
    """Read a model. `encoder` says where its encoder is now."""
    with opened(source if isinstance(source, bytes) else model_path(source), _KIND) as record:
        model = _model(record)
    if model.space.encoding and encoder is not None:
        model.space.encoding.name, model.space.encoding.revision = str(encoder), None
    return model


def _model(record: Record, outer: FeatureSpace | None = None) -> Model:
    """Read a model. An inner chain has the word lists, patterns and vectors of `outer`."""
    settings = record.settings
    types, scheme = settings["types"], settings["scheme"]
    require(scheme in ("bio", "bioes"), "its scheme is not known")
    require(len(set(types)) == len(types) < MAX_LABELS, "its types are wrong")
    require(all(isinstance(name, str) and name for name in types), "its types are wrong")
    require(1e-6 < settings["temperature"] < 1e6, "its temperature is wrong")
    require(0 <= settings["vote_weight"] < 1e6, "its vote weight is wrong")
    labels, space = Labels(types, scheme), _space(record, outer)
    tokenizer = TokenizerSettings.from_record(settings["tokenizer"])
    inner, levels = None, settings.get("levels", 1)
    if "inner" in settings:
        require(outer is None, "its inner chain has another")
        inner = _model(record.part("inner"), space)
        require(set(inner.space.input_columns) <= set(INNER_COLUMNS), "its inner chain is wrong")
    allowed = range(2, MAX_LEVELS + 1) if inner else [1]
    require(type(levels) is int and levels in allowed, "its levels are wrong")
    weights = zero_weights(space.rows, len(labels))
    return Model(
        labels,
        space,
        record.fill_weights(weights),
        tokenizer,
        float(settings["vote_weight"]),
        float(settings["temperature"]),
        dict(settings["training"]),
        Rules(_rules(record), by_character=tokenizer.by_character),
        inner,
        levels,
    )


def _rules(record: Record) -> list[Rule]:
    rules = [
        Rule(label, kind, record.text(f"rule.{number}"), name)
        for number, (label, kind, name) in enumerate(record.settings.get("rules", ()))
    ]
    are_sound = all(r.kind in KINDS and r.label and isinstance(r.label, str) for r in rules)
    require(are_sound and (rules or record.settings["types"]), "its rules or types are wrong")
    return rules


def _put_space(record: Record, space: FeatureSpace) -> None:
    record.settings |= {"templates": space.layout.texts, "lexicons": list(space.lexicons)}
    record.put_strings("symbols", space.symbols.text, space.symbols.offsets)
    record.arrays["features"] = space.table.keys
    for number, lexicon in enumerate(space.lexicons.values()):
        record.put_text(f"lexicon.{number}", lexicon)
    record.settings["patterns"] = [[name, p.source] for name, p in space.patterns.items()]
    if vectors := space.vectors:
        record.settings["vectors"] = {
            key: getattr(vectors, key) for key in ("unit", "has_subwords", "strips_accents")
        }
        record.put_strings("vectors.words", vectors.vocabulary.text, vectors.vocabulary.offsets)
        record.arrays["vectors.table"] = vectors.table.astype(np.int8)
        record.arrays["vectors.clusters"] = vectors.clusters.astype(np.uint16)
    if encoding := space.encoding:
        record.settings["encoder"] = {
            key: getattr(encoding, key) for key in ("name", "fingerprint", "revision", "as_written")
        }
        record.arrays |= {"encoder.mean": encoding.mean, "encoder.scale": encoding.scale}


def _space(record: Record, outer: FeatureSpace | None) -> FeatureSpace:
    settings = record.settings
    vectors = outer.vectors if outer else _vectors(record) if "vectors" in settings else None
    layout = Layout(settings["templates"], vectors.clusters.shape[1] if vectors else 0)
    has_windows = all((offset, offset) in layout.window_numbers for offset in VECTOR_OFFSETS)
    require(has_windows or not vectors, "its vectors have no windows")
    lexicons = {
        name: record.text(f"lexicon.{number}") for number, name in enumerate(settings["lexicons"])
    }
    patterns = {name: Pattern(source) for name, source in settings.get("patterns", ())}
    if outer:
        lexicons, patterns = dict(outer.lexicons), dict(outer.patterns)
    require(set(layout.names_of("lexicon")) <= set(lexicons), "a lexicon is missing")
    require(set(layout.names_of("pattern")) <= set(patterns), "a pattern is missing")
    symbols, keys = _symbols(record, "symbols"), record.array("features", np.int64, None)
    table, limits = KeyTable(keys), (len(layout.texts), len(symbols), len(symbols))
    require(len(table) == len(keys), "its features repeat")
    for part, limit in zip(unpack(keys), limits, strict=True):
        require(0 <= part.min(initial=0) <= part.max(initial=0) < limit, "its features are wrong")
    encoding = None
    if "encoder" in settings:
        mean = record.array("encoder.mean", np.float32, None)
        name, fingerprint = (str(settings["encoder"][key]) for key in ("name", "fingerprint"))
        scale = record.array("encoder.scale", np.float32, len(mean))
        revision, as_written = map(settings["encoder"].get, ("revision", "as_written"))
        encoding = Encoding(name, fingerprint, mean, scale, revision, bool(as_written))
    return FeatureSpace(layout, symbols, table, lexicons, vectors, encoding, patterns)


def _symbols(record: Record, name: str) -> Symbols:
    symbols = Symbols(*record.strings(name))
    require(0 < len(symbols) == len(symbols.offsets) - 1, f"its {name} repeat")
    return symbols


def _vectors(record: Record) -> WordVectors:
    settings, vocabulary = record.settings["vectors"], _symbols(record, "vectors.words")
    table = record.array("vectors.table", np.int8, len(vocabulary), None).astype(np.float32)
    require(table.size and table.shape[1] % LANES == 0, "its vectors have the wrong width")
    clusters = record.array("vectors.clusters", np.uint16, len(vocabulary), None).astype(np.int32)
    unit, has_subwords = float(settings["unit"]), bool(settings["has_subwords"])
    strips_accents = bool(settings.get("strips_accents"))
    return WordVectors(vocabulary, table, unit, clusters, has_subwords, strips_accents)
