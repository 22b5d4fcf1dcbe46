"""Reading word vectors, from a text file or a Hugging Face model, and making them small."""

import codecs
import gzip
import math
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from chaintag.core.arrays import Floats, Ids
from chaintag.errors import DataError, warn
from chaintag.features.dense.embeddings import read_embeddings
from chaintag.features.dense.vectors import CONTINUATION, WordVectors
from chaintag.features.tables import Symbols
from chaintag.jit.simd import padded

MOST_WORDS = 200_000
DIMENSIONS = 256
CLUSTER_COUNTS = (64, 256, 1024)
SPREAD = 0.1  # of each dimension, beside sparse features of 1

_TEXT_SUFFIXES = (".txt", ".vec", ".gz", ".bin", ".emb", ".w2v")
_CLUSTER_SAMPLE, _CLUSTER_ROUNDS, _BLOCK = 30_000, 8, 8192


def load_vectors(source: str) -> WordVectors:
    """Load vectors from a GloVe, word2vec or fastText text file, or a model's name or folder."""
    path = Path(source)
    is_text = path.is_file() or (not path.is_dir() and path.suffix in _TEXT_SUFFIXES)
    words, table, strips_accents = (
        (*_read_text(path), False) if is_text else read_embeddings(source)
    )
    vocabulary = Symbols()
    ids = vocabulary.look_up_strings(words, grow=True)
    numbers, rows = np.unique(ids, return_index=True)
    reduced = _principal_components(table[rows[numbers >= 0]])
    clusters = np.stack([_cluster(reduced, count) for count in CLUSTER_COUNTS], axis=1)
    unit = max(float(np.abs(reduced).max()) / 127, 1e-12)
    has_subwords = not is_text and any(word.startswith(CONTINUATION) for word in words)
    table = np.rint(reduced / unit)
    return WordVectors(vocabulary, table, unit, clusters, has_subwords, strips_accents)


def _principal_components(table: Floats) -> Floats:
    table = _unit_rows(table - table.mean(axis=0))
    _, axes = np.linalg.eigh((table.T @ table).astype(np.float64))
    kept = axes[:, ::-1][:, :DIMENSIONS].astype(np.float32)
    reduced = np.zeros((len(table), padded(kept.shape[1])), np.float32)
    reduced[:, : kept.shape[1]] = table @ kept
    reduced = _unit_rows(reduced)
    reduced *= SPREAD * math.sqrt(DIMENSIONS)
    return reduced


def _unit_rows(table: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(table, axis=1, keepdims=True)
    return (table / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)


def _cluster(table: Floats, count: int) -> Ids:
    """Cluster the vectors by spherical k-means, which is fitted on a sample."""

    def nearest(rows: Floats) -> Ids:
        blocks = (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
        return np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks], dtype="i4")

    sample = table[np.random.default_rng(0).permutation(len(table))[:_CLUSTER_SAMPLE]]
    centres = _unit_rows(sample[: max(2, min(count, len(table) // 4))])
    for _ in range(_CLUSTER_ROUNDS):
        members = nearest(sample)
        order = np.argsort(members, kind="stable")
        firsts = np.unique(members[order], return_index=True)[1]
        centres = _unit_rows(np.add.reduceat(sample[order], firsts))
    return nearest(table)


def _read_text(path: Path) -> tuple[list[str], Floats]:
    remedy = "Give a text file with a word and its numbers on each line, or a model's name"
    lines = _lines(path, remedy)
    head = list(islice(lines, 2))
    promised = 0
    if head and len(header := head[0][1].split()) == 2 and all(map(bytes.isdigit, header)):
        promised, head = int(header[0]), head[1:]
    dimensions = len(head[0][1].split()) - 1 if head else 0
    if dimensions < 1:
        raise DataError("there are no word vectors here", remedy, str(path), 1)
    words, rows = [], []
    for number, line in islice(chain(head, lines), MOST_WORDS):
        word, *fields = line.rsplit(None, dimensions)
        try:
            # Words may hold spaces, as in "New York", but a number there is one too many.
            if len(fields) != dimensions or (len(word.split()) > 1 and _ends_in_number(word)):
                raise ValueError
            with np.errstate(over="ignore"):
                rows.append(np.array(list(map(float, fields)), np.float32))
            if not np.isfinite(rows[-1]).all():
                raise ValueError
        except ValueError:
            cause = f"this line is not a word and {dimensions} finite numbers"
            raise DataError(cause, remedy, str(path), number) from None
        words.append(word.decode("utf-8", "replace"))
    if next(lines, None):
        warn(f"{path}: only the first {MOST_WORDS:,} words are used")
    elif len(words) < promised:
        cause = f"the file promises {promised:,} words but holds {len(words):,}"
        raise DataError(cause, "Copy it again, or correct its first line", str(path), 1)
    return words, np.stack(rows)


def _ends_in_number(word: bytes) -> bool:
    return word.split()[-1].lstrip(b"-").replace(b".", b"", 1).isdigit()


def _lines(path: Path, remedy: str) -> Iterator[tuple[int, bytes]]:
    """Yield the lines that are not blank, as bytes, in which only ASCII white space separates."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield number, line.removeprefix(codecs.BOM_UTF8)
    except (OSError, EOFError, zlib.error) as error:
        cause = f"cannot read the vectors ({getattr(error, 'strerror', None) or error})"
        raise DataError(cause, remedy, str(path)) from error
