"""A trained tagger, as its users see it."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count, zip_longest
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from chaintag.document import Document, Entity, flatten
from chaintag.errors import UsageError
from chaintag.rules import Rule
from chaintag.rules.builtin import PERSONAL_TYPES
from chaintag.tagger import alternatives
from chaintag.tagger.alternatives import Labelling, TokenMarginals
from chaintag.tagger.batches import as_document, missing_column, of_types, with_entities
from chaintag.tagger.constraints import pin
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.model import Model, open_model
from chaintag.tagger.word_lists import batch_of_sentences
from chaintag.util.containers import is_series
from chaintag.util.files import ANY_MODE, StrPath
from chaintag.util.options import Named, check_bias, check_confidence, chosen_types

if TYPE_CHECKING:
    from chaintag.evaluation import Scores

Frame = TypeVar("Frame")

_GIVEN = np.zeros(1, np.bool_)  # for `pin`: one document, which is not raw


class Tagger:
    """Finds entities in text. Get one from `chaintag.train` or `chaintag.load`.

    It may be shared between threads and pickled. What it says of a document depends on that
    document alone.
    """

    def __init__(self, model: Model, modes: int = ANY_MODE) -> None:
        self._model, self._decoder = model, Decoder(model)
        self._modes = modes  # the permissions that its file may have, given those of its data

    def __repr__(self) -> str:
        return f"<Tagger of {', '.join(self.types)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self._model.to_record().to_bytes(),)

    @property
    def types(self) -> list[str]:
        """The entity types that it finds, by its weights or by its rules."""
        return self._model.types

    @property
    def training(self) -> dict[str, Any]:
        """How it was trained."""
        return copy.deepcopy(dict(self._model.training))

    def save(self, path: StrPath) -> None:
        """Write the model file, whole or not at all."""
        self._model.to_record().save(path, self._modes)

    def tag(
        self,
        text: str | Document,
        *,
        fixed: Iterable[Entity] = (),
        min_confidence: float = 0,
        recall_bias: float = 0,
        types: Iterable[str] | None = None,
    ) -> Document:
        """Find a text's entities, around `fixed` ones of any type. One labelled O holds none.

        A `recall_bias` above 0 makes O less likely, so that more is found. `types` leaves out
        the entities of all other types.
        """
        check_confidence(min_confidence)
        check_bias(recall_bias)
        document, spans = as_document(text), _span_list(fixed)
        if spans:
            document = _with_fixed(document, spans)
        [tagged] = self._decoder.tag_batch(
            [document], min_confidence, recall_bias=recall_bias, fixed=bool(spans)
        )
        return tagged if types is None else of_types(chosen_types(types, self.types), tagged)

    def redact(
        self,
        text: str | Document,
        *,
        types: Iterable[str] | None = None,
        numbered: bool = False,
        pseudonyms: StrPath | None = None,
        fixed: Iterable[Entity] = (),
        min_confidence: float = 0,
        recall_bias: float = 0,
    ) -> str:
        """Return the text with `[LABEL]` for each name and contact detail. Some will be missed.

        `types` limits what is replaced. With `numbered`, each name has its own placeholder, as in
        `[PER_2]`. With `pseudonyms`, the path of a key file, it has the same one in every text.
        """
        from chaintag.rules.redaction import Redaction, Redactor
        from chaintag.tagger.hits import find_hits

        document, spans = as_document(text), _span_list(fixed)
        document = _with_fixed(document, spans)
        known = [*self.types, *PERSONAL_TYPES, *(entity.label for entity in document.entities)]
        redaction = Redaction.of(chosen_types(types, known), numbered, pseudonyms)
        [hits] = find_hits(
            self._decoder, [document], 1, min_confidence, recall_bias, fixed=bool(spans)
        )
        return Redactor(redaction).replace_all([document.text], redaction.spans([hits]), [""])[0]

    def tag_many(
        self,
        texts: Iterable[str | Document],
        *,
        threads: int | None = 1,
        min_confidence: float = 0,
        recall_bias: float = 0,
        fixed: Iterable[Iterable[Entity]] | None = None,
        types: Iterable[str] | None = None,
    ) -> Iterator[Document]:
        """Tag texts lazily and in order. `threads=None` uses every core.

        `fixed` has a list of spans for each text, as `tag` takes them.
        """
        if not is_series(texts):
            raise UsageError(
                f"tag_many takes several texts, not a {type(texts).__name__}: "
                'tag_many(["text"]), tag_many(frame["text"]), or tag("text")'
            )
        documents: Iterator[Document] = map(as_document, texts, count())
        if fixed is not None:
            documents = _each_with_fixed(documents, fixed)
        chosen = chosen_types(types, self.types)
        tagged = self._decoder.tag_stream(
            documents, threads, min_confidence, recall_bias=recall_bias, fixed=fixed is not None
        )
        return map(partial(of_types, chosen), tagged) if chosen else tagged

    def tag_frame(
        self,
        frame: Frame,
        *,
        text_field: str | None = None,
        threads: int | None = 1,
        min_confidence: float = 0,
        recall_bias: float = 0,
        types: Iterable[str] | None = None,
    ) -> Frame:
        """A row for each entity in a pandas, Polars or Arrow table of texts, as the same kind.

        It has the other columns, then `row` (the text's position, from 0), `start`, `end`, `label`,
        `entity` and `confidence`. Without `text_field`, the one column of running text is tagged.
        """
        from chaintag.tagger.frames import entity_frame

        tag = partial(
            self.tag_many,
            threads=threads,
            min_confidence=min_confidence,
            recall_bias=recall_bias,
            types=types,
        )
        return cast(Frame, entity_frame(frame, text_field, tag, has_ids(self)))

    def predict(
        self,
        sentences: Sequence[Sequence[str]],
        *,
        columns: Mapping[str, Sequence[Sequence[str]]] | None = None,
        recall_bias: float = 0,
    ) -> list[list[str]]:
        """IOB2 tags for the tokenised sentences of one document, at the outer level.

        `columns` has the other columns that the model needs, as in `{"pos": [["NNP", "VBZ"]]}`.
        """
        check_bias(recall_bias)
        batch, values = batch_of_sentences(sentences), {}
        for name in self._model.space.input_columns:
            if not isinstance(columns, Mapping | None):
                raise UsageError(f'columns is a dict: columns={{"{name}": [[...], [...]]}}')
            if columns is None or name not in columns:
                raise missing_column(name)
            lengths = np.diff(batch.sentence_offsets).tolist()
            values[name] = flatten(columns[name], lengths, f"{name} value")
        pins = pin(batch, _GIVEN, self._model.rules, ())[1] if self._model.rules else []
        scored = self._decoder.score_tokens(batch, values, pins)
        return self._decoder.tags(self._decoder.biased(scored, recall_bias))

    def marginals(self, text: str | Document) -> list[TokenMarginals]:
        """Each token, with the probability of each IOB2 tag at the outer level."""
        return alternatives.marginals(self._decoder, as_document(text))

    def nbest(self, text: str | Document, n: int = 5) -> list[Labelling]:
        """The n most probable labellings of the whole text's outer level, best first."""
        return alternatives.best_labellings(self._decoder, as_document(text), n)

    def evaluate(
        self,
        gold: Any,
        *,
        strict: bool = False,
        threads: int | None = 1,
        min_confidence: float = 0,
        recall_bias: float = 0,
        against: "Tagger | StrPath | None" = None,
        types: Iterable[str] | None = None,
        **reading: Any,
    ) -> "Scores":
        """Tag labelled data and score the result. It takes what `chaintag.read` takes.

        `against` is an old model, or its file, to compare with. If either model is nested, the
        gold is read with its inner entities. `types` limits the gold and the predictions alike.
        """
        from chaintag.evaluation.scores import all_scores
        from chaintag.formats import ReadOptions, read_corpus
        from chaintag.tagger.scoring import pairs_for, types_to_score

        old = [] if against is None else [against if isinstance(against, Tagger) else load(against)]
        decoders = [tagger._decoder for tagger in (self, *old)]
        if any(decoder.model.inner for decoder in decoders):
            reading["nested"] = True
        documents = read_corpus(gold, ReadOptions(**reading)).documents
        options = threads, min_confidence, recall_bias, types_to_score(types, self.types, documents)
        return all_scores(*(pairs_for(d, documents, *options, strict=strict) for d in decoders))


def _span_list(fixed: Any) -> list[Any]:
    spans = [fixed] if isinstance(fixed, Entity) else () if fixed is None else fixed
    if not is_series(spans):
        raise UsageError("fixed is a list of spans, as in fixed=[Entity(0, 3, 'PER')]")
    return list(spans)


def _with_fixed(document: Document, spans: list[Any]) -> Document:
    entities = Document(document.text, spans).entities
    for entity in entities:
        if entity.text.isspace():
            raise UsageError(f"the fixed span {entity.start}-{entity.end} is only white space")
    return with_entities(document, entities)


def _each_with_fixed(documents: Iterable[Document], fixed: Any) -> Iterator[Document]:
    missing: Any = object()
    for document, spans in zip_longest(
        documents, fixed if is_series(fixed) else (), fillvalue=missing
    ):
        if document is missing or spans is missing or isinstance(spans, Entity):
            raise UsageError("fixed has one list of spans for each text: fixed=[[Entity(...)], []]")
        yield _with_fixed(document, _span_list(spans))


def load(
    path: StrPath | bytes, *, encoder: StrPath | None = None, rule: Named | None = None
) -> Tagger:
    """Open a model file.

    `encoder` names the model's encoder, if that has moved. `rule` adds rules, as in `train`.
    """
    model = open_model(path, encoder=encoder)
    if rule:
        from chaintag.rules.sources import read_rules

        model = model.with_rules(read_rules(rule))
    return Tagger(model)


load.__module__ = "chaintag.tagger"  # the name that pickles keep


def is_nested(tagger: Tagger) -> bool:
    """Whether it finds entities inside entities."""
    return tagger._model.inner is not None


def with_rules(tagger: Tagger, rules: Sequence[Rule]) -> Tagger:
    """Return a tagger with more rules, which win over its own."""
    return Tagger(tagger._model.with_rules(rules)) if rules else tagger


def has_ids(tagger: Tagger) -> bool:
    """Return whether any of its rules' terms has an id."""
    return bool(tagger._model.rules.ids)


def decoder_of(tagger: Tagger) -> Decoder:
    """What lies behind a tagger, for the package's own jobs."""
    return tagger._decoder
