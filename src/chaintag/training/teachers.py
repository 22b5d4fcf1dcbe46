"""Teachers: systems that label raw text, for a fast model to learn from."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import islice
from pathlib import Path
from reprlib import repr as brief
from typing import Any, Protocol

import numpy as np

from chaintag.containers import is_series
from chaintag.document import Document, Entity
from chaintag.errors import ChaintagError, DataError, UsageError
from chaintag.features.dense.transformer import Transformer, is_token_classifier
from chaintag.files import StrPath
from chaintag.schemes import OUTSIDE, has_prefix, spans_from_tags, split_tag
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.model import Model, model_path
from chaintag.tagger.tagger import Tagger, decoder_of, load
from chaintag.text import TokenizerSettings, align

TeacherSource = StrPath | Tagger | Callable[[list[str]], Iterable[Any]]

# Of an encoder's vectors, kept so that a teacher which is trained again labels them in seconds.
_CACHED_TOKENS = 1_000_000


class Teacher(Protocol):
    """Labels documents, which are raw text or have given tokens."""

    name: str
    key: str | None  # the same only for teachers that say the same; None if that cannot be told
    types: Set[str] | None  # None if only its labels show them

    def label(self, documents: Sequence[Document]) -> list[list[Entity]]: ...


def open_teacher(source: TeacherSource) -> Teacher | str:
    """The teacher; or the name of a plain encoder, which has yet to learn the task."""
    if isinstance(source, Tagger):
        return ModelTeacher(decoder_of(source).model, "a tagger")
    if callable(source):
        return FunctionTeacher(getattr(source, "pipe", source))  # a spaCy pipeline's batches
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"a teacher is a name, a path, a Tagger or a function, not {brief(source)}"
        )
    name = os.fspath(source)
    if Path(model_path(name)).is_file() or name.endswith(".chaintag"):
        return ModelTeacher(decoder_of(load(name)).model, name)
    return ClassifierTeacher(name) if is_token_classifier(name) else name


class ModelTeacher:
    """A chaintag model, with or without an encoder."""

    def __init__(self, model: Model, name: str) -> None:
        self.name, self.model, self._decoder = name, model, Decoder(model)
        self.key: str | None = hashlib.sha256(model.to_record().to_bytes()).hexdigest()
        self.types: Set[str] | None = set(model.types)
        if model.space.encoding:
            model.space.encoding.encoder().tokens_to_cache = _CACHED_TOKENS

    def label(self, documents: Sequence[Document]) -> list[list[Entity]]:
        return [tagged.entities for tagged in self._decoder.tag_batch(documents, cached=True)]


class ClassifierTeacher:
    """A transformer that was fine-tuned to tag. A word's tag is that of its first subword."""

    def __init__(self, name: str) -> None:
        self._transformer = Transformer(name, "AutoModelForTokenClassification")
        names = self._transformer.config.id2label
        self._tags = _prefixed_tags([str(names[number]) for number in range(len(names))])
        if OUTSIDE not in self._tags and not any(map(has_prefix, self._tags)):
            raise DataError(
                f"its labels ({', '.join(self._tags[:4])}, ...) are not entity tags",
                "Choose a model for named entities, or name them in id2label of its config.json",
                name,
            )
        self.name = name
        self.key: str | None = f"{self._transformer.fingerprint} {self._tags}"
        self.types: Set[str] | None = {split_tag(tag)[1] for tag in self._tags} - {""}

    def label(self, documents: Sequence[Document]) -> list[list[Entity]]:
        """A sentence at a time, as such models are trained, and each distinct one once."""
        documents = list(align(documents, TokenizerSettings()))
        distinct = list(dict.fromkeys(tuple(words) for d in documents for words in d.sentences))
        tags = dict(zip(distinct, self._tag(distinct), strict=True))
        return [
            [
                tokens.entity(span._replace(start=first + span.start, end=first + span.end), d.text)
                for first, words in zip(tokens.sentence_offsets, d.sentences, strict=False)
                for span in spans_from_tags(tags[tuple(words)])
            ]
            for d, tokens in ((d, d.given_tokens()) for d in documents)
        ]

    def _tag(self, sentences: Sequence[Sequence[str]]) -> Iterable[list[str]]:
        def logits(model: Any, **inputs: Any) -> Any:
            return model(**inputs).logits

        results = self._transformer.run(sentences, len(self._tags), logits)
        for sentence, subwords in zip(sentences, results, strict=True):
            tags = [OUTSIDE] * len(sentence)
            for word, first in zip(*np.unique(subwords.words, return_index=True), strict=True):
                tags[word] = self._tags[subwords.values[first].argmax()]
            yield tags


def _prefixed_tags(labels: list[str]) -> list[str]:
    """PER-B is B-PER. Beside such tags, labels like 0, X and [PAD] mark no entity."""
    if not any(map(has_prefix, labels)):
        labels = [re.sub(r"^(.+)[-_]([BIES])$", r"\2-\1", label) for label in labels]
    if any(map(has_prefix, labels)):
        return [label if has_prefix(label) else OUTSIDE for label in labels]
    return labels


class FunctionTeacher:
    """A function from a list of texts to the spans of each."""

    def __init__(self, function: Callable[[list[str]], Iterable[Any]]) -> None:
        self._function, self.name = function, getattr(function, "__name__", "a function")
        key = getattr(function, "cache_key", None)
        self.key: str | None = None if key is None else f"function {key}"
        self.types: Set[str] | None = None

    def label(self, documents: Sequence[Document]) -> list[list[Entity]]:
        answer = self._function([document.text for document in documents])
        results = list(islice(answer, len(documents) + 1)) if is_series(answer) else []
        spans = [getattr(each, "ents", getattr(each, "entities", each)) for each in results]
        if len(spans) != len(documents) or not all(map(is_series, spans)):
            raise self._error(
                f"for {len(documents):,} texts it returned {brief(results or answer)}"
            )
        try:
            return [
                Document(document.text, list(map(_as_entity, own))).entities
                for document, own in zip(documents, spans, strict=True)
            ]
        except ChaintagError as error:
            raise self._error(str(getattr(error, "cause", error))) from error

    def _error(self, cause: str) -> DataError:
        remedy = "It is given a list of texts, and returns a list of (start, end, label) for each"
        return DataError(cause, remedy, f"the teacher {self.name}")


def _as_entity(span: Any) -> Any:
    """From GLiNER's and transformers' dicts and spaCy's spans. Document checks the result."""
    if isinstance(span, Mapping):
        return span.get("start"), span.get("end"), span.get("label", span.get("entity_group"))
    return (span.start_char, span.end_char, span.label_) if hasattr(span, "start_char") else span
