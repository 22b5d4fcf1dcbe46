"""CRFsuite's binary model file.

It is a little-endian header that points to chunks: the weights ("FEAT"), and a table of strings
("CQDB") each for labels and attributes. The other chunks only index the weights.
"""

import struct
from pathlib import Path

import numpy as np

from chaintag.chain.transitions import MAX_LABELS
from chaintag.chain.weights import zero_weights
from chaintag.core.storage import require
from chaintag.errors import DataError
from chaintag.sklearn._attributes import LARGEST_VALUE, as_text
from chaintag.sklearn._encoding import Vocabulary
from chaintag.sklearn._model import EstimatorModel
from chaintag.util.files import StrPath

_MAGIC = b"lCRF"
# Size, type, version; the counts of labels and attributes; where the three chunks start.
# It skips the count of features, which CRFsuite leaves at 0.
_HEADER = struct.Struct("<4xI4sI4x2I3I")
_CHUNK_HEADER = struct.Struct("<4sI")
_FEATURE = np.dtype([("kind", "<u4"), ("source", "<u4"), ("label", "<u4"), ("weight", "<f8")])
_STATE, _TRANSITION = 0, 1
_FEATURES_START = 12
_STRINGS_START = 24 + 256 * 8  # past the chunk's header and its hash tables' places
_STRING_HEADER = struct.Struct("<2I")  # its number, and its size with a closing NUL


def is_crfsuite(path: StrPath) -> bool:
    return _content(path, len(_MAGIC)) == _MAGIC


def read_crfsuite(path: StrPath) -> EstimatorModel:
    try:
        require(is_crfsuite(path), "it does not start as one")
        return _parse(memoryview(_content(path)))
    except DataError:
        raise
    except (ValueError, struct.error) as error:
        raise DataError(
            f"this is not a CRFsuite model, or it is damaged ({error})",
            "Give a file that CRFsuite wrote; open chaintag's own with CRF.load",
            str(path),
        ) from error


def _content(path: StrPath, size: int = -1) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(size)
    except OSError as error:
        cause = f"cannot read the model ({error.strerror})"
        raise DataError(cause, "Check the path", str(path)) from error


def _parse(content: memoryview) -> EstimatorModel:
    size, kind, version, labels, attributes, *starts = _HEADER.unpack_from(content)
    require((kind, version) == (b"FOMC", 100), "its type or version is unknown")
    require(size == len(content), f"it should have {size:,} bytes")
    require(0 < labels <= MAX_LABELS, f"it has {labels:,} labels, not 1 to {MAX_LABELS:,}")
    features_start, labels_start, attributes_start = starts
    label_names = _strings(_chunk(content, labels_start, b"CQDB"), labels)
    attribute_names = _strings(_chunk(content, attributes_start, b"CQDB"), attributes)

    chunk = _chunk(content, features_start, b"FEAT")
    features = np.frombuffer(chunk[_FEATURES_START:], _FEATURE)
    kinds, sources = features["kind"], features["source"].astype(np.int64)
    limits = np.select([kinds == _STATE, kinds == _TRANSITION], [attributes, labels], 0)
    require(len(features) == struct.unpack_from("<8xI", chunk)[0], "its weights are miscounted")
    require(((sources < limits) & (features["label"] < labels)).all(), "a weight has no place")
    require((np.abs(features["weight"]) < LARGEST_VALUE).all(), "a weight is out of range")
    weights = zero_weights(attributes, labels)
    weights[sources + attributes * (kinds == _TRANSITION), features["label"]] = features["weight"]
    return EstimatorModel(
        [*label_names], Vocabulary(attribute_names, {}, grows=False), weights, False
    )


def _chunk(content: memoryview, start: int, name: bytes) -> memoryview:
    found, size = _CHUNK_HEADER.unpack_from(content, start)
    require(found == name and start + size <= len(content), f"a {name.decode()} chunk is missing")
    return content[start : start + size]


def _strings(chunk: memoryview, count: int) -> list[str]:
    """Read a table of strings. They lie end to end, so its hash tables can be left unread."""
    strings, position = {}, _STRINGS_START
    for _ in range(count):
        number, size = _STRING_HEADER.unpack_from(chunk, position)
        position += _STRING_HEADER.size + size
        string = bytes(chunk[position - size : position])
        require(number < count and len(string) == size and string[-1:] == b"\0", "a name is cut")
        strings[number] = as_text(string[:-1])
    require(len(set(strings.values())) == count, "its names repeat")
    return [strings[number] for number in range(count)]
