"""A plain encoder, which becomes a teacher by learning from the labelled data."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from chaintag.document import Document
from chaintag.features.dense.encoder import Encoder
from chaintag.text import TokenizerSettings, align
from chaintag.training.data.examples import prepare
from chaintag.training.data.folds import sentences_without
from chaintag.training.presets import recipe_for
from chaintag.training.resources import Resources
from chaintag.training.results import trained_model
from chaintag.training.teachers.model import ModelTeacher


class EncoderTraining:
    """Trains teachers on an encoder's vectors.

    They have the student's other resources too: word vectors add most of a point on 500 sentences.
    """

    def __init__(
        self,
        name: str,
        labelled: Sequence[Document],
        tokenizer: TokenizerSettings,
        resources: Resources,
        seed: int,
    ) -> None:
        self._name, encoder = name, Encoder(name)
        self._recipe = recipe_for(dense="encoder", seed=seed)
        logging.getLogger("chaintag").info(f"Training the teacher, {name}, on the labelled data")
        aligned = list(align(labelled, tokenizer, quiet=True))
        resources = replace(resources, encoder=encoder)
        self._examples = prepare(aligned, self._recipe, resources, tokenizer=tokenizer)

    def teacher(self, held_out: Sequence[int] = ()) -> ModelTeacher:
        """Return a teacher that has seen no sentence of the held-out documents."""
        sentences = sentences_without(self._examples, held_out)
        return ModelTeacher(trained_model(self._examples, self._recipe, sentences), self._name)
