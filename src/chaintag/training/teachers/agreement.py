"""How well a student agrees with labels of its teacher that it has not seen."""

import logging
from dataclasses import replace

import numpy as np

from chaintag.core.arrays import Offsets
from chaintag.errors import warn
from chaintag.evaluation import score
from chaintag.schemes import OUTSIDE
from chaintag.training.fitting import final_weights
from chaintag.training.teachers.student import Student

_RUNS, _HELD_OUT_EVERY = 50, 5  # whole runs of sentences, since neighbours share their names
_FEWEST_ENTITIES, _LOWEST_F1 = 30, 0.5


def agreement(student: Student, taught: Offsets) -> float | None:
    """Log and return the F1 on a fifth of the `taught` sentences, which are the teacher's.

    A second student learns without that fifth, so that the real one loses no label.
    """
    runs = np.array_split(taught, _RUNS)[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY]
    held_out, examples = np.concatenate(runs), student.examples
    part, labels = examples.sequences.subset(held_out), examples.labels
    # A label beyond the model's own means O, or a type that the teacher lacks.
    truth = np.where(part.labels < len(labels), part.labels, 0)
    entities, f1 = int(np.count_nonzero((truth > 0) & ~labels.continues[truth])), None
    if entities:
        is_open = examples.sequences.labels.max() >= len(labels)
        recipe = replace(student.recipe, learner="crf") if is_open else student.recipe
        rest = np.append(student.gold, np.setdiff1d(student.silver, held_out))
        path = examples.best_path(final_weights(examples, recipe, rest, student.threads), held_out)
        given = examples.sequences.subset(taught).labels
        is_taught = np.isin(labels.type_numbers, labels.type_numbers[given[given < len(labels)]])
        tags = np.where(is_taught, labels.iob2, OUTSIDE)
        gold, predicted = (
            [sentence.tolist() for sentence in np.split(tags[side], part.sentence_offsets[1:-1])]
            for side in (truth, path)
        )
        f1 = score(gold, predicted).f1
    figure = "not known" if f1 is None else f"F1 {100 * f1:.2f}"
    logging.getLogger("chaintag").info(
        f"The student's agreement with the teacher: {figure}, on {entities:,} held-out entities"
    )
    remedy = "Give more text or a larger --budget, and check the teacher with 'chaintag tag'"
    if entities < _FEWEST_ENTITIES and not len(student.gold) and examples.start_from is None:
        warn(f"the teacher has labelled too few entities for a useful model. {remedy}")
    elif entities >= _FEWEST_ENTITIES and f1 is not None and f1 < _LOWEST_F1:
        warn(f"the student agrees poorly with its teacher ({figure}). {remedy}")
    return f1
