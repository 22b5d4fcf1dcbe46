"""A Hugging Face token classifier as the teacher."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from chaintag.document import Document, Entity
from chaintag.errors import DataError
from chaintag.features.dense.spacing import joined_numbers, sentence_as_written
from chaintag.features.dense.transformer import Subwords, Transformer
from chaintag.schemes import OUTSIDE, Span, has_prefix, spans_from_tags, split_tag
from chaintag.text import TokenizerSettings, align
from chaintag.training.teachers.teacher import Teacher

_NO_ENTITY = re.compile(r"[Oo0X]|PAD|\[\w+\]|</?\w+>")


class ClassifierTeacher(Teacher):
    """A transformer that was fine-tuned to tag. A word's tag is that of its first subword."""

    def __init__(self, name: str) -> None:
        self._transformer = Transformer(name, "AutoModelForTokenClassification")
        names = self._transformer.config.id2label
        labels = [str(names[number]) for number in range(len(names))]
        self._tags = tags_of(labels)
        if not {"O", "o"} & set(labels) and not any(map(has_prefix, self._tags)):
            raise DataError(
                f"its labels ({', '.join(labels[:4])}, ...) are not entity tags",
                "Choose a model for named entities, or name them in id2label of its config.json",
                name,
            )
        self.name, self.key = name, f"{self._transformer.fingerprint} {self._tags}"
        self.types = {split_tag(tag)[1] for tag in self._tags} - {""}

    def label(self, documents: Sequence[Document]) -> list[list[Entity]]:
        """Tag a sentence at a time, as such models are trained, and each distinct one once."""
        documents = list(align(documents, TokenizerSettings()))
        sentences = [list(_sentences(document)) for document in documents]
        distinct = {_spelling(words): words for group in sentences for words in group}
        results = self._transformer.run(list(distinct.values()), len(self._tags), _logits)
        spans = dict(zip(distinct, map(self._spans, results), strict=True))
        return [
            [
                tokens.entity(Span(first + start, first + end, label), document.text)
                for first, words in zip(tokens.sentence_offsets, group, strict=False)
                for start, end, label in spans[_spelling(words)]
            ]
            for document, group in zip(documents, sentences, strict=True)
            for tokens in [document.given_tokens()]
        ]

    def _spans(self, subwords: Subwords) -> list[Span]:
        """Return a sentence's entities. Words that start in one subword share one tag."""
        words, firsts = np.unique(subwords.words, return_index=True)
        tags, previous = [OUTSIDE] * (words.max(initial=-1) + 1), -1
        for word, first in zip(words.tolist(), firsts.tolist(), strict=True):
            tags[word] = self._tags[subwords.values[first].argmax()]
            if first and subwords.numbers[first - 1] == subwords.numbers[first]:
                tags[previous : word + 1] = _extended(tags[previous], word + 1 - previous)
            previous = word
        return spans_from_tags(tags)


def _logits(model: Any, **inputs: Any) -> Any:
    return model(**inputs).logits


def _sentences(document: Document) -> Iterator[list[str]]:
    starts = document.given_tokens().by_sentence(document.given_tokens().starts)
    return map(sentence_as_written, document.sentences, starts)


def _spelling(words: Sequence[str]) -> tuple[object, ...]:
    return *words, *joined_numbers(words)


def _extended(tag: str, words: int) -> list[str]:
    """Return the tags of several words that take the place of one with this tag."""
    prefix, label = split_tag(tag)
    if prefix == OUTSIDE:
        return [OUTSIDE] * words
    first, last = "B" if prefix in "BS" else "I", "E" if prefix in "ES" else "I"
    return [f"{position}-{label}" for position in first + "I" * (words - 2) + last]


def tags_of(labels: Sequence[str]) -> list[str]:
    """Return a classifier's labels as tags that `split_tag` reads rightly.

    `b-per` is B-per, and `PER-B` is B-PER. Labels such as 0, X and [PAD] mark no entity. `E-MAIL`
    is a type of its own, unless other labels begin or continue a type MAIL.
    """
    prefixed = [re.sub(r"^[bimelsu](?=[-_].|$)", lambda m: m[0].upper(), name) for name in labels]
    suffixed = [
        re.sub(r"(?i)^(.+)[-_]([BIES])$", lambda m: f"{m[2].upper()}-{m[1]}", name)
        for name in labels
    ]
    for tags in (prefixed, suffixed):
        names = [tag for tag in tags if not _NO_ENTITY.fullmatch(tag)]
        types = {split_tag(tag)[1] for tag in names if has_prefix(tag) and tag[0] in "BIS"}
        fitting = {tag for tag in names if has_prefix(tag) and split_tag(tag)[1] in types}
        if 2 * len(fitting) > len(set(names)):
            return [
                tag if tag in fitting else f"I-{label}" if has_prefix(tag) else OUTSIDE
                for tag, label in zip(tags, labels, strict=True)
            ]
    return [
        OUTSIDE if _NO_ENTITY.fullmatch(label) else f"I-{label}" if has_prefix(label) else label
        for label in labels
    ]
