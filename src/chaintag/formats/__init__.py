"""Files to Documents and back. Each format is one module with its signature and its reader."""

from typing import TYPE_CHECKING

from chaintag.formats.writers import WRITERS, format_for_path
from chaintag.util.lazy import lazy_names

if TYPE_CHECKING:
    from chaintag.formats.detection import expand_inputs, files_read
    from chaintag.formats.input import Input
    from chaintag.formats.options import ReadOptions
    from chaintag.formats.reading import (
        Corpus,
        Data,
        read,
        read_corpus,
        read_gold_and_predicted,
        read_predictions,
    )
    from chaintag.formats.streaming import open_input
else:  # neither --help nor tagging a string needs the readers
    __getattr__ = lazy_names(
        __name__,
        dict.fromkeys(["expand_inputs", "files_read"], "detection")
        | dict.fromkeys(["Corpus", "Data", "read", "read_corpus"], "reading")
        | dict.fromkeys(["read_gold_and_predicted", "read_predictions"], "reading")
        | {"open_input": "streaming", "Input": "input", "ReadOptions": "options"},
    )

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
