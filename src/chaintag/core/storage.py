"""The model file: one safetensors file of plain arrays and sorted JSON, with a checksum."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import DTypeLike, NDArray

from chaintag.core.arrays import Floats, Offsets
from chaintag.errors import DataError
from chaintag.util.files import ANY_MODE, StrPath, atomic_write

FORMAT_VERSION = 3

_METADATA_KEY = "chaintag"
# The checksum is the SHA-256 of the file with this in its place.
_BLANK_CHECKSUM = "0" * 64
_HEADER_SIZE_BYTES = 8
_LARGEST_HALF = np.finfo(np.float16).max


@dataclass
class Record:
    """What a model file holds. Its readers check types and shapes, as kernels do not."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """Return an array of this type and shape, where None is any size."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
        )
        require(fits and array.dtype == dtype, f"{name} has the wrong type or shape")
        require(array.dtype.kind != "f" or np.isfinite(array).all(), f"{name} is not finite")
        return np.require(array, requirements=["C", "A", "W"])

    def put_text(self, name: str, text: str) -> None:
        self.arrays[name] = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)

    def text(self, name: str) -> str:
        return self.array(name, np.uint8, None).tobytes().decode("utf-8", "surrogatepass")

    def put_strings(self, name: str, text: str, offsets: Offsets) -> None:
        """Store strings that lie end to end in a text."""
        self.put_text(name, text)
        self.arrays[f"{name}.lengths"] = np.diff(offsets).astype(np.uint32)

    def strings(self, name: str) -> tuple[str, Offsets]:
        text, lengths = self.text(name), self.array(f"{name}.lengths", np.uint32, None)
        offsets = np.append(0, lengths.cumsum(dtype=np.int64))
        require(offsets[-1] == len(text), f"{name} and its lengths disagree")
        return text, offsets

    def put_part(self, name: str, part: "Record") -> None:
        """Store another record inside this one."""
        self.settings[name] = part.settings
        self.arrays |= {f"{name}.{key}": array for key, array in part.arrays.items()}

    def part(self, name: str) -> "Record":
        prefix = f"{name}."
        inside = {n.removeprefix(prefix): a for n, a in self.arrays.items() if n.startswith(prefix)}
        return Record(self.kind, self.settings[name], inside)

    def put_weights(self, weights: Floats, labels: int) -> None:
        """Store a bit for each weight, and the values of those that are not zero."""
        present = weights != 0
        present[:, labels:] = False
        self.arrays["weights.present"] = np.packbits(present).reshape(len(weights), -1)
        values = weights.ravel()[np.flatnonzero(present)]
        halves = values.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16)
        self.arrays["weights.values"] = halves if np.array_equal(halves, values) else values

    def fill_weights(self, zeros: Floats) -> Floats:
        """Read the weights into a matrix of their shape, whose width is a multiple of 8."""
        bits = self.array("weights.present", np.uint8, len(zeros), zeros.shape[1] // 8)
        present = np.flatnonzero(np.unpackbits(bits).view(np.bool_))
        kind = np.float16 if self.arrays["weights.values"].itemsize == 2 else np.float32
        zeros.ravel()[present] = self.array("weights.values", kind, len(present))
        return zeros

    def to_bytes(self) -> bytes:
        header = {
            "checksum": _BLANK_CHECKSUM,
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "settings": self.settings,
        }
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        blank = safetensors.numpy.save(arrays, {_METADATA_KEY: json.dumps(header, sort_keys=True)})
        checksum = hashlib.sha256(blank).hexdigest()
        return blank.replace(_BLANK_CHECKSUM.encode(), checksum.encode(), 1)

    def save(self, path: StrPath, modes: int = ANY_MODE) -> None:
        content = self.to_bytes()
        with atomic_write(path, modes) as file:
            file.write(content)


def require(condition: object, otherwise: str) -> None:
    """Check something about a record, inside `opened`."""
    if not condition:
        raise ValueError(otherwise)


@contextmanager
def opened(source: StrPath | bytes, kind: str) -> Iterator[Record]:
    """Yield a verified record. Any fault that the block finds becomes an error naming the file."""
    name = "the model" if isinstance(source, bytes) else str(source)
    try:
        record = _parse(source if isinstance(source, bytes) else _read(Path(source)))
        if record.kind != kind:
            raise DataError(
                f"this file holds a model of the kind '{record.kind}', not '{kind}'",
                "Open taggers with chaintag.load, and estimators with their class's load",
            )
        yield record
    except DataError as error:
        raise DataError(error.cause, error.remedy, name) from error
    except (
        *(ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError),
        safetensors.SafetensorError,
    ) as error:
        raise DataError(
            f"this is not a chaintag model, or it is damaged ({error})",
            "Give a file that chaintag saved; copy or train it again if need be",
            name,
        ) from error


def _read(path: Path) -> bytes:
    try:
        with path.open("rb", buffering=0) as raw, BufferedReader(raw) as file:
            start = file.read(_HEADER_SIZE_BYTES + 1)
            require(start.endswith(b"{"), "it does not start as one")
            if not file.seekable():
                return start + file.read()
            raw.seek(0)  # past the buffer, so that the bytes are not copied twice more
            return raw.readall()
    except OSError as error:
        remedy = "Check the path, or make a model with 'chaintag train'"
        raise DataError(f"cannot read the model ({error.strerror})", remedy) from error


def _parse(content: bytes) -> Record:
    header_end = _HEADER_SIZE_BYTES + int.from_bytes(content[:_HEADER_SIZE_BYTES], "little")
    require(header_end <= len(content), "its header is cut short")
    metadata = json.loads(content[_HEADER_SIZE_BYTES:header_end]).get("__metadata__", {})
    require(_METADATA_KEY in metadata, "it has no chaintag header")
    header = json.loads(metadata[_METADATA_KEY])
    if header["format_version"] > FORMAT_VERSION:
        raise DataError(
            f"the model has format version {header['format_version']}, "
            f"and this release reads up to {FORMAT_VERSION}",
            "Please upgrade chaintag",
        )
    position = content.index(header["checksum"].encode(), 0, header_end)
    digest = hashlib.sha256(content[:position] + _BLANK_CHECKSUM.encode())
    digest.update(memoryview(content)[position + len(_BLANK_CHECKSUM) :])
    require(digest.hexdigest() == header["checksum"], "its checksum does not match")
    return Record(header["kind"], header["settings"], safetensors.numpy.load(content))
