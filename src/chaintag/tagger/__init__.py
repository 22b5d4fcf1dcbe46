"""A trained model at work: documents in, entities out."""

# Pickles name `chaintag.tagger.load`, so it stays here.
from chaintag.tagger.tagger import Tagger, load

__all__ = ["Tagger", "load"]
