"""Raw text to sentences and tokens, with exact offsets."""

from chaintag.text.alignment import align
from chaintag.text.conventions import infer_settings
from chaintag.text.segmentation import segment
from chaintag.text.settings import TokenizerSettings

__all__ = ["TokenizerSettings", "align", "infer_settings", "segment"]
