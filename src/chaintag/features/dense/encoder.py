"""Contextual word vectors from a frozen transformer, with a disk cache."""

import hashlib
import json
import math
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.core.arrays import Floats
from chaintag.core.token_batch import TokenBatch, words_by_document
from chaintag.errors import ChaintagError, warn
from chaintag.features.dense.blocks import Standardised
from chaintag.features.dense.disk_cache import DiskCache
from chaintag.features.dense.hub import cached_revision
from chaintag.features.dense.transformer import Subwords, Transformer
from chaintag.util.batches import in_batches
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
        with closing(DiskCache("encoded", "vectors", self.fingerprint)) as cache:
            try:
                return self._mapped(self._cached(documents, cache), cache.folder)
            except OSError as error:
                warn(
                    f"{cache.folder}: encodings cannot be kept here ({error.strerror}), so they "
                    "are held in memory. Free some space, or set CHAINTAG_CACHE_DIR"
                )
            return self._joined(b"".join(self._cached(documents, cache)))

    def _mapped(self, parts: Iterable[bytes], folder: Path) -> Halves:
        with tempfile.TemporaryFile(dir=folder if os.access(folder, os.W_OK) else None) as scratch:
            scratch.writelines(parts)  # not mapped, so that a full disk is an error and not a crash
            scratch.flush()
            if not scratch.tell():
                return self._joined(b"")
            return np.memmap(scratch, np.float16, "r").reshape(-1, self.width)

    def _joined(self, vectors: bytes) -> Halves:
        return np.frombuffer(vectors, np.float16).reshape(-1, self.width)

    def _cached(self, documents: Sequence[Sequence[str]], cache: DiskCache) -> Iterator[bytes]:
        """Yield the bytes of each document's vectors, encoding those that the cache lacks."""
        total, done = sum(map(len, documents)), 0
        progress = logged_progress("Encoded", total)
        for chunk in in_batches(documents, size=len, limit=CHUNK_TOKENS):
            digests, tokens = list(map(_digest, chunk)), sum(map(len, chunk))
            found = {digest: cache.get(digest) for digest in digests}
            new = {d: words for d, words in zip(digests, chunk, strict=True) if found[d] is None}
            if new:
                encoded = self.encode(list(new.values()))
                found |= zip(new, (vectors.tobytes() for vectors in encoded), strict=True)
                if self.tokens_to_cache > 0:
                    cache.put((digest, found[digest]) for digest in new)
            self.tokens_to_cache -= tokens
            done += tokens
            progress(done / max(total, 1))
            yield from map(found.__getitem__, digests)


def _digest(words: Sequence[str]) -> bytes:
    from chaintag.features.dense.spacing import joined_numbers

    return hashlib.sha256(json.dumps([*words, *joined_numbers(words)]).encode()).digest()[:16]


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
