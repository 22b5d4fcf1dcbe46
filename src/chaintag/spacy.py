"""A spaCy component: `nlp.add_pipe("chaintag", config={"model": PATH})`.

spaCy imports this module for every pipeline on the machine, so the tagger is imported late.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from chaintag.document import Document, Entity
from chaintag.errors import ChaintagError, DataError, UsageError, missing_extra, warn
from chaintag.schemes import OUTSIDE
from chaintag.util.files import StrPath, atomic_write
from chaintag.util.options import check_confidence

try:
    from spacy.language import Language
    from spacy.scorer import get_ner_prf
    from spacy.tokens import Doc, Span
    from spacy.training import Example
    from spacy.util import raise_error
except ImportError as error:
    raise ImportError(str(missing_extra("spacy", "chaintag.spacy"))) from error

if TYPE_CHECKING:
    from chaintag.tagger import Tagger
    from chaintag.tagger.model import Model

ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]

_MODEL_FILE = "model.chaintag"
_SPANS_KEY = "sc"  # where spaCy's own tools look for spans that overlap
_INSIDE, _BEGINS = 1, 3  # values of Token.ent_iob


@Language.factory(
    "chaintag",
    default_config={"model": None, "encoder": None, "min_confidence": 0.0, "spans_key": _SPANS_KEY},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    encoder: str | None,
    min_confidence: float,
    spans_key: str = _SPANS_KEY,
) -> "Component":
    component = Component(model, encoder, min_confidence)
    component.name, component._spans_key = name, spans_key
    component.set_error_handler(nlp.default_error_handler)
    return component


class Component:
    """Adds a model's entities to those that a Doc already has."""

    name = "chaintag"
    _spans_key = _SPANS_KEY
    _error_handler: ErrorHandler | None = None

    def __init__(self, path: str | None, encoder: str | None, min_confidence: float) -> None:
        check_confidence(min_confidence)
        self._path, self._encoder, self._min_confidence = path, encoder, min_confidence
        # No error yet: spacy.load makes the pipe with a path that may be gone, then gives its copy.
        self._content: bytes | None = None
        with suppress(OSError):
            self._content = Path(path).read_bytes() if path else None

    @cached_property
    def _tagger(self) -> "Tagger":
        from chaintag.tagger import load

        source = self._path if self._content is None else self._content
        if source is None:
            raise UsageError('name a model: nlp.add_pipe("chaintag", config={"model": PATH})')
        try:
            return load(source, encoder=self._encoder)
        except DataError as error:
            raise DataError(error.cause, error.remedy, self._path or error.source) from error

    @property
    def _model(self) -> "Model":
        from chaintag.tagger import model_of

        return model_of(self._tagger)

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types. spaCy also asks while it is loading, before there is a model."""
        with suppress(ChaintagError):
            return tuple(self._tagger.types)
        return ()

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        self._error_handler = error_handler

    def get_error_handler(self) -> ErrorHandler:
        return self._error_handler or raise_error

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Yield each Doc with its entities. One that fails goes to the error handler instead."""
        waiting = iter(docs)
        while batch := list(islice(waiting, batch_size)):
            try:
                self._annotate(batch)
            except Exception:
                yield from self._one_by_one(batch)
            else:
                yield from batch

    def _one_by_one(self, docs: list[Doc]) -> Iterator[Doc]:
        for doc in docs:
            try:
                self._annotate([doc])
            except Exception as error:
                self.get_error_handler()(self.name, self, [doc], error)
            else:
                yield doc

    def _annotate(self, docs: list[Doc]) -> None:
        documents = list(map(self._document, docs))
        fixed, least = [document.entities for document in documents], self._min_confidence
        tagged = list(self._tagger.tag_many(documents, fixed=fixed, min_confidence=least))
        lost = []
        for doc, document in zip(docs, tagged, strict=True):
            if self._model.inner:
                _add_nested(doc, document.entities, self._spans_key)
            else:
                lost += _add_entities(doc, document.entities)
        if lost:
            warn(
                "entities left out for sharing a spaCy token with another: "
                f"{len(lost):,} (first {lost[0].text!r}). Make the tokenizer split there"
            )

    def _document(self, doc: Doc) -> Document:
        """Return the text with its settled spans, and with spaCy's tags if the model needs POS."""
        from chaintag.text import align

        document, model = Document(doc.text, _settled(doc)), self._model
        if "pos" not in model.input_columns or not document.text.strip():
            return document
        if not doc.has_annotation("TAG"):
            raise DataError(
                "the model needs POS tags, and this Doc has no token.tag_",
                "Add chaintag after a tagger, or train a model on the words alone, "
                "as the default preset does",
            )
        [document] = align([document], model.tokenizer, quiet=True)
        tokens = document.given_tokens()
        tags = [_covering(doc, start, start + 1)[0].tag_ for start in tokens.starts]
        return replace(document, tokens=replace(tokens, columns={"pos": tags}))

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        return get_ner_prf(examples)

    def to_bytes(self, *, exclude: Sequence[str] = ()) -> bytes:
        return self._model.to_record().to_bytes()

    def from_bytes(self, content: bytes, *, exclude: Sequence[str] = ()) -> Self:
        self._path, self._content = None, content
        vars(self).pop("_tagger", None)
        return self

    def to_disk(self, path: StrPath, *, exclude: Sequence[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        with atomic_write(Path(path, _MODEL_FILE)) as file:
            file.write(self.to_bytes())

    def from_disk(self, path: StrPath, *, exclude: Sequence[str] = ()) -> Self:
        file = Path(path, _MODEL_FILE)
        self.from_bytes(file.read_bytes())._path = str(file)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tagger"}


def _settled(doc: Doc) -> list[Entity]:
    """Return the entities that are set, and as O the tokens that are blocked from being one."""
    blocked = (doc[t.i : t.i + 1] for t in doc if t.ent_iob == _BEGINS and not t.ent_type)
    spans = (span for span in (*doc.ents, *blocked) if span.text.strip())
    return [Entity(span.start_char, span.end_char, span.label_ or OUTSIDE) for span in spans]


def _covering(doc: Doc, start: int, end: int, label: str = "") -> Span:
    span = doc.char_span(start, end, label, alignment_mode="expand")
    assert span is not None  # only spaces lie outside spaCy's tokens, and ours hold none
    return span


def _add_nested(doc: Doc, entities: list[Entity], key: str) -> None:
    """Add all entities to a group of spans, and the outermost that have room to doc.ents."""
    spans = [*doc.spans.get(key, ()), *(_covering(doc, e.start, e.end, e.label) for e in entities)]
    distinct: dict[tuple[int, int, int], Span] = {}
    for span in spans:
        distinct.setdefault((span.start, span.end, span.label), span)
    doc.spans[key] = list(distinct.values())
    _add_entities(doc, entities)


def _add_entities(doc: Doc, entities: Iterable[Entity]) -> list[Entity]:
    """Widen entities to whole tokens, leaving settled ones alone. Return those without room."""
    settled = [token.ent_iob in (_INSIDE, _BEGINS) for token in doc]
    taken, spans, lost = settled.copy(), [], []
    for entity in entities:
        span = _covering(doc, entity.start, entity.end, entity.label)
        if not any(taken[span.start : span.end]):
            taken[span.start : span.end] = [True] * len(span)
            spans.append(span)
        elif not all(settled[span.start : span.end]):
            lost.append(entity)
    runs = (list(run) for full, run in groupby(range(len(doc)), taken.__getitem__) if not full)
    doc.set_ents(spans, outside=[doc[run[0] : run[-1] + 1] for run in runs], default="unmodified")
    return lost
