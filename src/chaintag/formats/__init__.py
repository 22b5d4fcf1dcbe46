"""Files to Documents and back."""

from chaintag.formats.options import ReadOptions
from chaintag.formats.reading import Corpus, read, read_corpus

__all__ = ["Corpus", "ReadOptions", "read", "read_corpus"]
