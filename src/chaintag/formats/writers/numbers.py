"""Arrays of numbers as strings."""

from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from chaintag.core.strings import Strings


def spelt(numbers: NDArray[Any]) -> Strings:
    """Return each number in the fewest digits that read back as it. `repr` is ten times slower."""
    written = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)
    characters = np.frombuffer(written, np.uint8).astype(np.uint32)
    commas = np.flatnonzero(characters == ord(","))
    edges = np.concatenate([[0], commas, [len(written) - 1]])[: len(numbers) + 1]
    return Strings(characters, edges[:-1] + 1, edges[1:])
