"""Contextual word vectors from a frozen transformer, with a disk cache."""

import hashlib
import json
import math
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.core.arrays import Floats
from chaintag.core.token_batch import TokenBatch, words_by_document
from chaintag.errors import ChaintagError, warn
from chaintag.features.dense.blocks import Standardised
from chaintag.features.dense.hub import cached_revision
from chaintag.features.dense.transformer import Subwords, Transformer
from chaintag.util.batches import in_batches
from chaintag.util.files import atomic_write, cache_folder
from chaintag.util.progress import logged_progress

Halves = NDArray[np.float16]

CHUNK_TOKENS = 4000  # encoded in one go: enough for windows to find others of their length

_SPREAD = 0.15  # of each dimension, beside sparse features of 1
_SAMPLE = 20_000  # tokens
_LOADING = threading.Lock()


class Encoder:
    """A transformer's hidden states as a vector for each word."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self._transformer = Transformer(name, revision=revision)
        self.name, self.fingerprint = self._transformer.name, self._transformer.fingerprint
        self.revision = revision or cached_revision(self.name)
        self.width = 2 * int(self._transformer.config.hidden_size)
        self.tokens_to_cache = math.inf  # later ones are encoded, but not kept

    def encode(self, documents: Sequence[Sequence[str]]) -> list[Halves]:
        """Return each document's vectors, [words, width]: the mean over each word's subwords."""
        results = self._transformer.run(documents, self.width, _states)
        return list(map(_word_means, results, map(len, documents)))

    def encode_corpus(self, documents: Sequence[Sequence[str]]) -> Halves:
        """Return all the vectors, memory-mapped. They are cached, so an interrupted run resumes."""
        folder = cache_folder() / "encoded" / self.fingerprint[:16]
        try:
            return self._mapped(documents, folder)
        except OSError as error:
            warn(
                f"{folder}: encodings cannot be kept here ({error.strerror}), so they are held in "
                "memory. Free some space, or set CHAINTAG_CACHE_DIR"
            )
        chunks = in_batches(documents, size=len, limit=CHUNK_TOKENS)
        parts = [vectors for chunk in chunks for vectors in self._cached(chunk, folder)]
        return np.vstack([np.zeros((0, self.width), np.float16), *parts])

    def _mapped(self, documents: Sequence[Sequence[str]], folder: Path) -> Halves:
        total = sum(map(len, documents))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            scratch = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        except OSError:
            warn(f"{folder} is not writable, so encodings are not kept. Set CHAINTAG_CACHE_DIR")
            scratch = tempfile.TemporaryFile()  # noqa: SIM115
        progress, done = logged_progress("Encoded", total), 0
        with scratch:
            # Written, not mapped, so that a full disk is an error and not a crash.
            for chunk in in_batches(documents, size=len, limit=CHUNK_TOKENS):
                scratch.writelines(vectors.tobytes() for vectors in self._cached(chunk, folder))
                done += sum(map(len, chunk))
                progress(done / max(total, 1))
            scratch.flush()
            if not total:
                return np.zeros((0, self.width), np.float16)
            return np.memmap(scratch, np.float16, "r", shape=(total, self.width))

    def _cached(self, documents: Sequence[Sequence[str]], folder: Path) -> list[Halves]:
        paths = [folder / _file_name(words) for words in documents]
        found: dict[Path, Halves] = {}
        for path, words in zip(paths, documents, strict=True):
            with suppress(OSError, ValueError):
                found[path] = np.fromfile(path, np.float16).reshape(len(words), self.width)
        new = {p: words for p, words in zip(paths, documents, strict=True) if p not in found}
        if new:
            found |= zip(new, self.encode(list(new.values())), strict=True)
        for path in new if self.tokens_to_cache > 0 else ():
            with suppress(ChaintagError, OSError), atomic_write(path) as file:
                file.write(found[path].tobytes())
        self.tokens_to_cache -= sum(map(len, documents))
        return [found[path] for path in paths]


def _file_name(words: Sequence[str]) -> str:
    from chaintag.features.dense.spacing import joined_numbers

    spelling = json.dumps([*words, *joined_numbers(words)])
    return f"{hashlib.sha256(spelling.encode()).hexdigest()[:32]}.f16"


def _states(model: Any, **inputs: Any) -> Any:
    """Return the mean of two layers at two thirds of the depth, beside that of the last two."""
    import torch

    layers = model(**inputs, output_hidden_states=True).hidden_states
    middle = 2 * (len(layers) - 1) // 3
    pairs = [layers[middle : middle + 2], layers[-2:]]
    return torch.cat([torch.stack(pair).float().mean(0) for pair in pairs], dim=2)


def _word_means(subwords: Subwords, count: int) -> Halves:
    means = np.zeros((count, subwords.values.shape[1]), np.float32)
    words, firsts, sizes = np.unique(subwords.words, return_index=True, return_counts=True)
    if len(words):
        means[words] = np.add.reduceat(subwords.values, firsts) / sizes[:, None]
    limit = np.finfo(np.float16).max
    return means.clip(-limit, limit).astype(np.float16)


@dataclass
class Encoding:
    """How a model uses an encoder: which one, and how its vectors are standardised."""

    name: str
    fingerprint: str
    mean: Floats
    scale: Floats
    revision: str | None = None  # on the hub
    as_written: bool = True  # older models put a space between all tokens, also in Chinese
    loaded: Encoder | None = None

    @classmethod
    def fit(cls, encoder: Encoder, vectors: Halves) -> "Encoding":
        sample = vectors[:: 1 + len(vectors) // _SAMPLE].astype(np.float32)
        scale = _SPREAD / np.maximum(sample.std(axis=0), 1e-3)
        mean = sample.mean(axis=0)
        return cls(encoder.name, encoder.fingerprint, mean, scale, encoder.revision, loaded=encoder)

    def encoder(self) -> Encoder:
        """Return the encoder, loaded at its first use. Refuse one that training did not use."""
        with _LOADING:
            if self.loaded is None:
                encoder = Encoder(self.name)
                if encoder.fingerprint != self.fingerprint and self.revision and encoder.revision:
                    encoder = Encoder(self.name, self.revision)  # the hub has moved on
                if encoder.fingerprint != self.fingerprint or encoder.width != len(self.mean):
                    raise ChaintagError(
                        f"{self.name}: this is not the encoder that the model was trained with "
                        "(its fingerprint differs). Name that one with --encoder, or train again"
                    )
                self.loaded = encoder
            return self.loaded

    def block(self, batch: TokenBatch, *, cached: bool) -> Standardised:
        """Return the tokens' vectors. Only corpora are `cached`: a stream would fill the disk."""
        from chaintag.features.dense.spacing import documents_as_written

        encoder = self.encoder()
        documents = documents_as_written(batch) if self.as_written else words_by_document(batch)
        if cached:
            return Standardised(encoder.encode_corpus(documents), self.mean, self.scale)
        # One at a time, since its neighbours in a batch would change a document's last digits.
        alone = [encoder.encode([words])[0] for words in documents]
        return Standardised(np.vstack(alone), self.mean, self.scale)
