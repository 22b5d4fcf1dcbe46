"""Files to Documents and back. Each format is one module with its signature and its reader."""

from chaintag.formats.detection import expand_inputs, files_read
from chaintag.formats.options import ReadOptions
from chaintag.formats.reading import (
    Corpus,
    Data,
    read,
    read_corpus,
    read_gold_and_predicted,
    read_predictions,
)
from chaintag.formats.streaming import Input, open_input
from chaintag.formats.writers import WRITERS, format_for_path

__all__ = [
    "WRITERS",
    "Corpus",
    "Data",
    "Input",
    "ReadOptions",
    "expand_inputs",
    "files_read",
    "format_for_path",
    "open_input",
    "read",
    "read_corpus",
    "read_gold_and_predicted",
    "read_predictions",
]
