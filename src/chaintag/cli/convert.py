"""chaintag convert."""

from dataclasses import replace
from typing import TYPE_CHECKING

from click import Choice, argument, command, option

from chaintag.cli.console import write
from chaintag.cli.options import reads_data
from chaintag.cli.outputs import chosen_format, protect_inputs
from chaintag.errors import UsageError, warn
from chaintag.formats import WRITERS

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions


@command()
@argument("source", metavar="INPUT", help="A file or a folder; - is standard input.")
@option(
    "--to",
    type=Choice(list(WRITERS)),
    help="The format to write.  [default: by the extension of -o, else jsonl]",
)
@option("-o", "--output", metavar="OUT", help="The file to write.  [default: stdout]")
@reads_data
def convert(source: str, to: str | None, output: str | None, reading: "ReadOptions") -> None:
    """Write labelled data in another format."""
    from chaintag.core.nesting import levels_of
    from chaintag.formats import read_corpus
    from chaintag.formats.writers.columns import write_conll

    protect_inputs(output, [source], reading)
    name = chosen_format(to, output) or "jsonl"
    if name not in WRITERS:
        raise UsageError(f"convert does not write {name}. Choose from --to {'|'.join(WRITERS)}")
    corpus = read_corpus(source, reading, labelled=False)
    if corpus.unread_labels:
        raise corpus.unread_labels
    if not corpus.has_labels:
        warn(f"{corpus.name}: read as {corpus.format}, with no labels found")
    # Whatever made the entities, they leave as plain labels.
    documents = [
        replace(document, entities=[replace(e, confidence=None) for e in document.entities])
        for document in corpus.documents
    ]
    if name == "conll" and any(document.tokens is None for document in documents):
        from chaintag.text import TokenizerSettings, align

        documents = list(align(documents, TokenizerSettings(), nested=reading.nested))
    if name == "conll" and reading.nested:
        levels = max(len(levels_of(document.entities)) for document in documents)
        write(write_conll(documents, max(levels, 1)), output)
    else:
        write(WRITERS[name](documents), output)
