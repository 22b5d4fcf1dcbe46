"""A Hugging Face model's input embeddings and their subwords, read without PyTorch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.core.arrays import Floats
from chaintag.features.dense.hub import model_file, why_not_loaded
from chaintag.features.dense.vectors import CONTINUATION, ENDING

_TABLE_ENDINGS = tuple(
    f"{name}.weight"
    for name in (
        *("word_embeddings", "tok_embeddings", "word_embedding", "token_embedding"),
        *("embed_tokens", "tokens_embed", "wte", "shared"),
    )
)
_STATIC_TABLES = ("embeddings", "embedding.weight")  # model2vec's and sentence-transformers'
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I8": "i1", "I32": "<i4", "I64": "<i8"}


def read_embeddings(source: str) -> tuple[list[str], Floats, bool]:
    """Return the subwords, their vectors, and whether the tokenizer strips accents."""
    try:
        tokenizer = json.loads(model_file(source, "tokenizer.json").read_bytes())
        pieces = _vocabulary(tokenizer)
        table = _embedding_table(source)[list(pieces.values())]
        return list(pieces), table, _strips_accents(tokenizer.get("normalizer") or {})
    except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        remedy = (
            "Check the name and the network, or give a vector file, or a folder with "
            "tokenizer.json and model.safetensors"
        )
        raise why_not_loaded(source, "cannot read the model's embeddings", remedy, error) from error


def _strips_accents(normalizer: dict[str, Any]) -> bool:
    if normalizer.get("type") == "BertNormalizer":  # unless told, it does so with lower case
        strips = normalizer.get("strip_accents")
        return bool(normalizer.get("lowercase") if strips is None else strips)
    steps = normalizer.get("normalizers", ())
    return normalizer.get("type") == "StripAccents" or any(map(_strips_accents, steps))


def _embedding_table(source: str) -> Floats:
    path = _file_with_table(source)
    header = _header(path)
    table = _tensor(path, header[_table_name(header)]).astype(np.float32)
    # In model2vec, subwords may share their rows.
    return table[_tensor(path, header["mapping"])] if "mapping" in header else table


def _file_with_table(source: str) -> Path:
    """Return the only file of weights, or the shard with the table. No other is fetched."""
    try:
        return model_file(source, "model.safetensors").resolve(strict=True)
    except OSError as error:
        try:
            index = model_file(source, "model.safetensors.index.json").read_bytes()
        except OSError:
            raise error from error.__cause__
    shards = json.loads(index)["weight_map"]
    return model_file(source, shards[_table_name(shards)])


def _table_name(tensors: dict[str, Any]) -> str:
    for name in sorted(tensors):
        if name.endswith(_TABLE_ENDINGS) or name in _STATIC_TABLES:
            return name
    raise ValueError("its weights have no table of input embeddings")


def _header(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        size = int.from_bytes(file.read(8), "little")
        header: dict[str, Any] = json.loads(file.read(min(size, 10**8)))
    return {name: entry | {"origin": 8 + size} for name, entry in header.items() if entry}


def _tensor(path: Path, entry: dict[str, Any]) -> NDArray[Any]:
    """Read a tensor by its offsets, because NumPy, and so safetensors.numpy, has no bfloat16."""
    start, stop = entry["data_offsets"]
    content = np.fromfile(path, np.uint8, stop - start, offset=entry["origin"] + start)
    if entry["dtype"] == "BF16":
        return (
            (content.view("<u2").astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
        )
    return content.view(_TYPES[entry["dtype"]]).reshape(entry["shape"])


def _vocabulary(tokenizer: dict[str, Any]) -> dict[str, int]:
    """Return each subword's row, with CONTINUATION in place of the tokenizer's marks."""
    model = tokenizer["model"]
    pieces = model["vocab"]
    if isinstance(pieces, list):
        pieces = {piece: row for row, (piece, _) in enumerate(pieces)}
    if mark := model.get("continuing_subword_prefix"):
        return {
            CONTINUATION + piece[len(mark) :] if piece.startswith(mark) else piece: row
            for piece, row in pieces.items()
        }
    if "ByteLevel" in json.dumps(tokenizer.get("pre_tokenizer")):
        pieces = dict(_from_byte_level(pieces))
    if suffix := model.get("end_of_word_suffix"):  # any piece may then start a word, or go on one
        marked = {
            piece.removesuffix(suffix) + ENDING * piece.endswith(suffix): row
            for piece, row in pieces.items()
        }
        return marked | {CONTINUATION + piece: row for piece, row in marked.items()}
    if not any(piece.startswith("▁") for piece in pieces):
        return dict(pieces)
    # Some characters never start a word here, yet words that start with them need a vector.
    starts = {piece: row for piece, row in pieces.items() if len(piece) == 1}
    return starts | {
        piece[1:] if piece.startswith("▁") else CONTINUATION + piece: row
        for piece, row in pieces.items()
    }


def _from_byte_level(pieces: dict[str, int]) -> Iterator[tuple[str, int]]:
    """Decode a subword whose bytes are spelt as printable characters. Partial ones are lost."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    shifted = dict(enumerate(sorted(set(range(256)) - set(printable)), 256))
    for piece, row in pieces.items():
        text = piece.translate(shifted).encode("latin-1", "ignore").decode("utf-8", "replace")
        if "\ufffd" not in text:
            yield text.replace(" ", "▁"), row
