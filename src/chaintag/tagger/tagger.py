"""A trained tagger, as its users see it."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, count
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from chaintag.core.spans import Tagged
from chaintag.core.tables import Item
from chaintag.document import Document, Entity, flatten
from chaintag.errors import UsageError
from chaintag.rules import Rule
from chaintag.rules.builtin import PERSONAL_TYPES
from chaintag.tagger import alternatives
from chaintag.tagger.alternatives import Labelling, TokenMarginals
from chaintag.tagger.batches import as_document, missing_column
from chaintag.tagger.constraints import find_constraints
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.fixed import each_with_fixed, span_list, with_fixed
from chaintag.tagger.model import Model, open_model
from chaintag.tagger.options import TagOptions
from chaintag.tagger.word_lists import batch_of_sentences
from chaintag.util.containers import is_series
from chaintag.util.files import ANY_MODE, StrPath
from chaintag.util.options import Named, check_bias, chosen_types

if TYPE_CHECKING:
    from chaintag.evaluation import Scores

Frame = TypeVar("Frame")

_GIVEN = np.zeros(1, np.bool_)  # says of one document that it is not raw text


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
        """The entity types that the tagger finds, by its weights or by its rules."""
        return self._model.types

    @property
    def training(self) -> dict[str, Any]:
        """A record of how the model was trained: its settings, its data and its scores."""
        return copy.deepcopy(dict(self._model.training))

    def save(self, path: StrPath) -> None:
        """Write the model file, whole or not at all.

        Args:
            path: The file to write, which is replaced if it exists.
        """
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
        """Return a Document with the entities of a text.

        Args:
            text: A string, or a Document, whose tokens are kept if it has any.
            fixed: Spans of any type to keep, and to tag around. One labelled O holds no entity.
            min_confidence: Leave out the entities that are less probable than this, from 0 to 1.
            recall_bias: Above 0, O is less likely and more is found; below 0, less is found.
            types: Keep only the entities of these types.
        """
        document, spans = as_document(text), span_list(fixed)
        options = TagOptions(min_confidence, recall_bias, self._chosen(types), bool(spans))
        if spans:
            document = with_fixed(document, spans)
        return self._decoder.tag_batch([document], options)[0]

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

        Args:
            text: A string, or a Document, whose tokens are kept if it has any.
            types: Replace only these types.
            numbered: Give each name its own placeholder, as in `[PER_2]`.
            pseudonyms: The path of a key file, with which a name has the same placeholder in
                every text.
            fixed: Spans to keep, as `tag` takes them.
            min_confidence: Leave out the entities that are less probable than this, from 0 to 1.
            recall_bias: Above 0, O is less likely and more is found; below 0, less is found.
        """
        from chaintag.rules.redaction import Redaction, Redactor
        from chaintag.tagger.hits import HitFinder

        document, spans = as_document(text), span_list(fixed)
        document = with_fixed(document, spans)
        known = [*self.types, *PERSONAL_TYPES, *(entity.label for entity in document.entities)]
        redaction = Redaction.of(chosen_types(types, known), numbered, pseudonyms)
        options = TagOptions(min_confidence, recall_bias, None, bool(spans), needs_confidence=False)
        removed = redaction.removed(HitFinder(self, options).in_batch([document]))
        return Redactor(redaction).replaced_in(document.text, removed, "")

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
        """Yield a Document with the entities of each text, lazily and in order.

        Args:
            texts: Strings or Documents, in a list, a column or a stream.
            threads: The number of threads, or None for every core. It never changes a result.
            min_confidence: Leave out the entities that are less probable than this, from 0 to 1.
            recall_bias: Above 0, O is less likely and more is found; below 0, less is found.
            fixed: A list of spans for each text, as `tag` takes them.
            types: Keep only the entities of these types.
        """
        if not is_series(texts):
            raise UsageError(
                f"tag_many takes several texts, not a {type(texts).__name__}: "
                'tag_many(["text"]), tag_many(frame["text"]), or tag("text")'
            )
        documents: Iterator[Document] = map(as_document, texts, count())
        if fixed is not None:
            documents = each_with_fixed(documents, fixed)
        options = TagOptions(min_confidence, recall_bias, self._chosen(types), fixed is not None)
        return self._decoder.tag_stream(documents, options, threads)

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
        """Return a table with a row for each entity in a table of texts.

        It has the other columns, then `row` (the text's position, from 0), `start`, `end`, `label`,
        `entity` and `confidence`.

        Args:
            frame: A pandas, Polars or Arrow table. The result is of the same kind.
            text_field: The column to tag. By default it is the one column of running text.
            threads: The number of threads, or None for every core. It never changes a result.
            min_confidence: Leave out the entities that are less probable than this, from 0 to 1.
            recall_bias: Above 0, O is less likely and more is found; below 0, less is found.
            types: Keep only the entities of these types.
        """
        from chaintag.tagger.frames import entity_frame

        options = TagOptions(min_confidence, recall_bias, self._chosen(types))
        tag = partial(tag_batches, self, options=options, threads=threads)
        return cast(Frame, entity_frame(frame, text_field, tag, has_ids(self)))

    def predict(
        self,
        sentences: Sequence[Sequence[str]],
        *,
        columns: Mapping[str, Sequence[Sequence[str]]] | None = None,
        recall_bias: float = 0,
    ) -> list[list[str]]:
        """Return IOB2 tags for the tokenised sentences of one document, at the outer level.

        Args:
            sentences: A list of tokens for each sentence, as in `[["Ada", "lives"]]`.
            columns: The other columns that the model needs, as in `{"pos": [["NNP", "VBZ"]]}`.
            recall_bias: Above 0, O is less likely and more is found; below 0, less is found.
        """
        check_bias(recall_bias)
        batch, values = batch_of_sentences(sentences), {}
        for name in self._model.input_columns:
            if not isinstance(columns, Mapping | None):
                raise UsageError(f'columns is a dict: columns={{"{name}": [[...], [...]]}}')
            if columns is None or name not in columns:
                raise missing_column(name)
            lengths = np.diff(batch.sentence_offsets).tolist()
            values[name] = flatten(columns[name], lengths, f"{name} value")
        rules = self._model.rules
        constraints = find_constraints(batch, _GIVEN, rules, ())[1] if rules else []
        scored = self._decoder.score_tokens(batch, values, constraints)
        return self._decoder.tags(self._decoder.biased(scored, recall_bias))

    def marginals(self, text: str | Document) -> list[TokenMarginals]:
        """Return each token, with the probability of each IOB2 tag at the outer level.

        Args:
            text: A string, or a Document, whose tokens are kept if it has any.
        """
        document = as_document(text)
        return alternatives.marginals(self._decoder, document, self._decoder.score([document]))

    def nbest(self, text: str | Document, n: int = 5) -> list[Labelling]:
        """Return the most probable labellings of the whole text's outer level, the best first.

        Args:
            text: A string, or a Document, whose tokens are kept if it has any.
            n: How many to return, if the text has so many.
        """
        document = as_document(text)
        scored = self._decoder.score([document])
        return alternatives.best_labellings(self._decoder, document, scored, n)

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
        """Tag labelled data, and return the scores of the result.

        Args:
            gold: The labelled data, in any form that `chaintag.read` takes.
            strict: Give no credit to a predicted entity whose tags are ill-formed.
            threads: The number of threads, or None for every core. It never changes a result.
            min_confidence: Leave out the entities that are less probable than this, from 0 to 1.
            recall_bias: Above 0, O is less likely and more is found; below 0, less is found.
            against: An old model, or its file, to compare with. If either model is nested, the
                gold is read with its inner entities.
            types: Score only these types, in the gold and the predictions alike.
            **reading: The keywords of `chaintag.read`, for the gold.
        """
        from chaintag.evaluation.scores import all_scores
        from chaintag.formats import ReadOptions
        from chaintag.tagger.scoring import Evaluation, read_gold, types_to_score

        old = [] if against is None else [against if isinstance(against, Tagger) else load(against)]
        taggers = [self, *old]
        documents = read_gold(gold, ReadOptions(**reading), taggers)
        options = TagOptions(min_confidence, recall_bias, types_to_score(types, self, documents))
        return all_scores(*map(Evaluation(documents, options, strict, threads).pairs, taggers))

    def _chosen(self, types: Iterable[str] | None) -> tuple[str, ...] | None:
        return None if types is None else chosen_types(types, self.types)


def load(
    path: StrPath | bytes, *, encoder: StrPath | None = None, rule: Named | None = None
) -> Tagger:
    """Open a model file, and return its tagger.

    Args:
        path: The file, its content as bytes, or "en" for the ready-made English model.
        encoder: Where the model's encoder is now, if it has one and that has moved.
        rule: More rules, as `train` takes them. They win over those of the model.
    """
    model = open_model(path, encoder=encoder)
    if rule:
        from chaintag.rules.sources import read_rules

        model = model.with_rules(read_rules(rule))
    return Tagger(model)


load.__module__ = "chaintag.tagger"  # the name that pickles keep


def is_nested(tagger: Tagger) -> bool:
    """Return whether a tagger finds entities inside entities."""
    return tagger._model.inner is not None


def with_rules(tagger: Tagger, rules: Sequence[Rule]) -> Tagger:
    """Return a tagger with more rules, which win over its own."""
    return Tagger(tagger._model.with_rules(rules)) if rules else tagger


def has_ids(tagger: Tagger) -> bool:
    """Return whether any term of a tagger's rules has an id."""
    return bool(tagger._model.rules.ids)


def model_of(tagger: Tagger) -> Model:
    """Return the model that a tagger runs."""
    return tagger._model


def tag_batches(
    tagger: Tagger, items: Iterable[Item], options: TagOptions, threads: int | None
) -> Iterator[Tagged]:
    """Tag documents lazily and in order, and yield their entities as arrays."""
    decoder = tagger._decoder

    def tagged(documents: Sequence[Document]) -> Tagged:
        return decoder.tagged(documents, decoder.score(documents, fixed=options.fixed), options)

    # Writing a batch takes Python some time, however small it is.
    return decoder.map_batches(tagged, items, threads, scale=4)


def tag_documents(
    tagger: Tagger,
    documents: Iterable[Item],
    options: TagOptions,
    threads: int | None,
    *,
    marginals: bool = False,
    nbest: int | None = None,
) -> Iterator[Document]:
    """Tag documents lazily and in order. `marginals` and `nbest` add those to each `meta`."""
    decoder = tagger._decoder
    if not (marginals or nbest):
        return decoder.tag_stream(documents, options, threads)
    work = partial(alternatives.tag_with_alternatives, decoder, options, marginals, nbest)
    return chain.from_iterable(decoder.map_batches(work, documents, threads))
