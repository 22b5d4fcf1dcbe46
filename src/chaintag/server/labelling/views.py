"""A sentence as the page gets it."""

from typing import Any

from chaintag.jobs.sentences import Sentence
from chaintag.server.labelling.task import Task

_REACH = 2  # sentences of context on each side


def view(task: Task, id: str) -> dict[str, Any]:
    """Return a sentence to work on: with its context, and the answers before and after its own."""
    sentence, ids = task.shown(id), list(task.answers.by_id)
    place = ids.index(id) if id in task.answers.by_id else len(ids)
    before, after = sentence.neighbours(_REACH)
    shown = summary(task, id)
    if shown["verdict"] != "accept":
        shown["spans"] = [span._asdict() for span in task.first_spans(sentence)]
    return {
        **shown,
        **task.details(id),
        "before": [neighbour.text for neighbour in before],
        "after": [neighbour.text for neighbour in after],
        "file": sentence.document.source,
        "line": sentence.line,
        "earlier": ids[place - 1] if place else None,
        "later": ids[place + 1] if place + 1 < len(ids) else None,
    }


def summary(task: Task, id: str) -> dict[str, Any]:
    """Return a sentence's tokens, and its answer if it has one."""
    sentence, answer = task.shown(id), task.answers.by_id.get(id)
    spans = answer.spans_in(sentence) if answer else None
    return {
        "id": id,
        "words": sentence.words,
        "gaps": _gaps(sentence),
        "spans": [span._asdict() for span in spans or ()],
        "verdict": answer and ("skip" if answer.is_skipped else "accept"),
        "revision": answer and answer.revision,
    }


def _gaps(sentence: Sentence) -> list[str]:
    """Return the text that stands before each token, such as a space."""
    tokens, (first, stop) = sentence.document.given_tokens(), sentence.bounds
    return [""] + [
        sentence.document.text[tokens.starts[t - 1] + len(tokens.words[t - 1]) : tokens.starts[t]]
        for t in range(first + 1, stop)
    ]
