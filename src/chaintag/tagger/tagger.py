"""A trained tagger, as its users see it."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from chaintag.containers import is_series
from chaintag.document import Document, Entity, flatten
from chaintag.errors import UsageError
from chaintag.files import StrPath
from chaintag.options import check_confidence
from chaintag.tagger import alternatives
from chaintag.tagger.alternatives import Labelling, TokenMarginals
from chaintag.tagger.batches import as_document, missing_column
from chaintag.tagger.decoder import Decoder
from chaintag.tagger.model import Model, open_model
from chaintag.tagger.word_lists import batch_of_sentences, tag_lists

if TYPE_CHECKING:
    from chaintag.evaluation import Scores


class Tagger:
    """Finds entities in text. Get one from `chaintag.train` or `chaintag.load`.

    It may be shared between threads and pickled. What it says of a document depends on that
    document alone.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._decoder = model, Decoder(model)

    def __repr__(self) -> str:
        return f"<Tagger of {', '.join(self.types)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self._model.to_record().to_bytes(),)

    @property
    def types(self) -> list[str]:
        """The entity types that it finds."""
        return list(self._model.labels.types)

    @property
    def training(self) -> dict[str, Any]:
        """How it was trained."""
        return copy.deepcopy(dict(self._model.training))

    def save(self, path: StrPath) -> None:
        """Write the model file, whole or not at all."""
        self._model.to_record().save(path)

    def tag(
        self, text: str | Document, *, fixed: Iterable[Entity] = (), min_confidence: float = 0
    ) -> Document:
        """Find a text's entities, around `fixed` ones of any type. One labelled O holds none."""
        check_confidence(min_confidence)
        document = as_document(text)
        spans = [fixed] if isinstance(fixed, Entity) else () if fixed is None else fixed
        if not is_series(spans):
            raise UsageError("fixed is a list of spans, as in fixed=[Entity(0, 3, 'PER')]")
        if not (spans := list(spans)):
            return self._decoder.tag_batch([document], min_confidence)[0]
        pinned = Document(document.text, spans)
        for entity in pinned.entities:
            if entity.text.isspace():
                raise UsageError(f"the fixed span {entity.start}-{entity.end} is only white space")
        return self._decoder.tag_around(document, pinned.entities, min_confidence)

    def tag_many(
        self, texts: Iterable[str | Document], *, threads: int | None = 1, min_confidence: float = 0
    ) -> Iterator[Document]:
        """Tag texts lazily and in order. `threads=None` uses every core."""
        if not is_series(texts):
            raise UsageError(
                f"tag_many takes several texts, not a {type(texts).__name__}: "
                'tag_many(["text"]), tag_many(frame["text"]), or tag("text")'
            )
        return self._decoder.tag_stream(map(as_document, texts, count()), threads, min_confidence)

    def predict(
        self,
        sentences: Sequence[Sequence[str]],
        *,
        columns: Mapping[str, Sequence[Sequence[str]]] | None = None,
    ) -> list[list[str]]:
        """IOB2 tags for the tokenised sentences of one document.

        `columns` has the other columns that the model needs, as in `{"pos": [["NNP", "VBZ"]]}`.
        """
        batch, values = batch_of_sentences(sentences), {}
        for name in self._model.space.input_columns:
            if not isinstance(columns, Mapping | None):
                raise UsageError(f'columns is a dict: columns={{"{name}": [[...], [...]]}}')
            if columns is None or name not in columns:
                raise missing_column(name)
            lengths = np.diff(batch.sentence_offsets).tolist()
            values[name] = flatten(columns[name], lengths, f"{name} value")
        path = self._decoder.score_tokens(batch, values).path
        return tag_lists(path, batch.sentence_offsets, self._model.labels.iob2)

    def marginals(self, text: str | Document) -> list[TokenMarginals]:
        """Each token, with the probability of each IOB2 tag."""
        return alternatives.marginals(self._decoder, as_document(text))

    def nbest(self, text: str | Document, n: int = 5) -> list[Labelling]:
        """The n most probable labellings of the whole text, best first."""
        return alternatives.best_labellings(self._decoder, as_document(text), n)

    def evaluate(
        self,
        gold: Any,
        *,
        strict: bool = False,
        threads: int | None = 1,
        min_confidence: float = 0,
        **reading: Any,
    ) -> "Scores":
        """Tag labelled data and score the result. It takes what `chaintag.read` takes."""
        from chaintag.evaluation import score_documents
        from chaintag.formats import ReadOptions, read_corpus

        documents = read_corpus(gold, ReadOptions(**reading)).documents
        predicted = self._decoder.predictions_for(documents, threads, min_confidence)
        return score_documents(documents, predicted, strict=strict)


def load(path: StrPath | bytes, *, encoder: StrPath | None = None) -> Tagger:
    """Open a model file. `encoder` names the model's encoder, if that has moved."""
    return Tagger(open_model(path, encoder=encoder))


load.__module__ = "chaintag.tagger"  # the name that pickles keep


def decoder_of(tagger: Tagger) -> Decoder:
    """What lies behind a tagger, for the package's own jobs."""
    return tagger._decoder
