"""chaintag demo."""

import logging
from pathlib import Path

from click import command, option

from chaintag.cli.console import note, show, show_table
from chaintag.errors import ChaintagError
from chaintag.util.files import atomic_write, make_folder

_SAMPLE = Path(__file__).parent.parent / "data" / "sample.conll"
_SENTENCE = "Ada Lovelace lived in London."
_FEW = 8  # documents that keep their labels, for trying a teacher on the others
_NAMES = 8  # that are shown
_LEARNERS = {"crf": "CRF", "ssvm": "Structured SVM"}


@command()
@option("-o", "--output", metavar="DIR", help="Keep the data, the models and the report.")
def demo(output: str | None) -> None:
    """Find names with the ready-made model; then train and compare both learners on a sample."""
    from chaintag import compare, load, read, train
    from chaintag.cli.score_tables import show_scores
    from chaintag.cli.study import show_results
    from chaintag.formats import WRITERS
    from chaintag.jobs.counts import COUNT_COLUMNS, count_names

    logging.getLogger("chaintag").setLevel(logging.WARNING)
    documents = read(_SAMPLE)
    training = [document for number, document in enumerate(documents) if number % 5 != 4]
    held_out, folder = documents[4::5], None if output is None else Path(output)
    if folder:
        make_folder(folder)
        parts = {"train.conll": training, "dev.conll": held_out, "few.conll": training[:_FEW]}
        files = {name: "".join(WRITERS["conll"](part)) for name, part in parts.items()}
        files["raw.txt"] = "".join(f"{document.text}\n\n" for document in training[_FEW:])
        make_folder(folder / "reports")
        files |= {f"reports/{n}.txt": f"{d.text}\n" for n, d in enumerate(held_out[:_FEW], 1)}
        for name, text in files.items():
            path, content = folder / name, text.encode()
            if path.exists() and path.read_bytes() != content:
                raise ChaintagError(f"{path}: the demo would overwrite this. Choose another folder")
            with atomic_write(path) as file:
                file.write(content)
    show("The names in the bundled sample, as 'chaintag tag en FOLDER --counts' gives them")
    names = count_names(load("en").tag_many(document.text for document in documents))
    show_table(
        list(COUNT_COLUMNS), [list(map(str, row.values())) for row in names[:_NAMES]], left=2
    )
    show("\nThe sample is small and model-labelled: its scores say nothing about real accuracy.")

    for learner, title in _LEARNERS.items():
        tagger = train(training, learner=learner)
        show(f"\n{title}, on {len(held_out)} held-out documents")
        show_scores(tagger.evaluate(held_out))
        found = tagger.tag(_SENTENCE).entities
        show(
            f"{_SENTENCE} -> " + ", ".join(f"{e.text} {e.label} {e.confidence:.2f}" for e in found)
        )
        if folder:
            tagger.save(folder / f"{learner}.chaintag")

    show("\nA small study")
    show_results(compare(training, held_out, output=folder, runs=3))
    if folder:
        note(f"\nSaved the data, both models and {folder / 'report.html'}")
    else:
        note("\nTo keep the models and see the study's report, run: chaintag demo -o DIR")
