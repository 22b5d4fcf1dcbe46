"""Contextual word vectors from a frozen transformer, with a disk cache."""

import hashlib
import json
import logging
import re
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaintag.arrays import Floats, offsets_of
from chaintag.errors import ChaintagError, missing_extra, warn
from chaintag.features.dense.blocks import Standardised
from chaintag.files import atomic_write, cache_folder
from chaintag.token_batch import TokenBatch, words_by_document

Halves = NDArray[np.float16]

LONGEST_WINDOW = 512  # subwords
_SPREAD = 0.15  # of each dimension, beside sparse features of 1
_SAMPLE = 20_000  # tokens
_REPORT_SECONDS = 20
_LOADING = threading.Lock()
_SURROGATE = re.compile("[\ud800-\udfff]")


class Encoder:
    """A Hugging Face model, by name or folder. No code from its repository is ever run."""

    def __init__(self, name: str) -> None:
        try:
            import torch
            import transformers
        except ImportError as error:
            raise missing_extra("encoder", "An encoder") from error
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._tokenizer, model, untrained = _load(transformers, name)
        self.fingerprint = _fingerprint(self._tokenizer, model, untrained)
        self.width = 2 * int(model.config.hidden_size)
        positions = getattr(model.config, "max_position_embeddings", LONGEST_WINDOW)
        self._opening, self._closing = _special_tokens(self._tokenizer)
        longest = min(LONGEST_WINDOW, self._tokenizer.model_max_length, positions)
        self._window = longest - len(self._opening) - len(self._closing)
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        self._device, precision = _hardware(torch)
        self._model = model.eval().to(self._device, precision)
        self._lock = threading.Lock()

    def encode(self, words: Sequence[str]) -> Halves:
        """One document's vectors, [words, width]: the mean over each word's subwords."""
        sums = np.zeros((len(words), self.width), np.float32)
        with self._lock:
            subwords, owners = self._split(words)
            for context, kept in _windows(len(subwords), self._window):
                states = self._states(subwords[context])
                inside = slice(kept.start - context.start, kept.stop - context.start)
                np.add.at(sums, owners[kept], states[inside])
        sums /= np.bincount(owners, minlength=len(words)).clip(min=1)[:, None]
        limit = np.finfo(np.float16).max
        return sums.clip(-limit, limit).astype(np.float16)

    def encode_corpus(self, documents: Sequence[Sequence[str]]) -> Halves:
        """All documents' vectors, memory-mapped. Each is cached, so an interrupted run resumes."""
        offsets = offsets_of(list(map(len, documents)))
        folder = cache_folder() / "encoded" / self.fingerprint[:16]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            scratch = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        except OSError:
            warn(f"{folder} is not writable, so encodings are not kept. Set CHAINTAG_CACHE_DIR")
            scratch = tempfile.TemporaryFile()  # noqa: SIM115
        reported = time.monotonic()
        with scratch:
            # Written, not mapped, so that a full disk is an error and not a crash.
            for words, done in zip(documents, offsets[1:], strict=True):
                scratch.write(self._cached(words, folder).tobytes())
                if time.monotonic() - reported > _REPORT_SECONDS:
                    reported = time.monotonic()
                    logging.getLogger("chaintag").info(
                        f"Encoded {done:,} of {offsets[-1]:,} tokens"
                    )
            scratch.flush()
            if not offsets[-1]:
                return np.zeros((0, self.width), np.float16)
            return np.memmap(scratch, np.float16, "r", shape=(int(offsets[-1]), self.width))

    def _cached(self, words: Sequence[str], folder: Path) -> Halves:
        path = folder / f"{hashlib.sha256(json.dumps(list(words)).encode()).hexdigest()[:32]}.f16"
        with suppress(OSError, ValueError):
            return np.fromfile(path, np.float16).reshape(len(words), self.width)
        vectors = self.encode(words)
        with suppress(ChaintagError), atomic_write(path) as file:
            file.write(vectors.tobytes())
        return vectors

    def _split(self, words: Sequence[str]) -> tuple[list[int], NDArray[np.intp]]:
        """Subword ids, and the word that each belongs to."""
        # Cased models shatter words in capitals, as in headlines.
        words = [word.title() if len(word) > 3 and word.isupper() else word for word in words]
        pieces = self._tokenizer(
            _SURROGATE.sub("?", " ".join(words)),
            add_special_tokens=False,
            return_offsets_mapping=True,
            split_special_tokens=True,
            verbose=False,
        )
        next_starts = np.cumsum([len(word) + 1 for word in words])
        ends = [end for _, end in pieces["offset_mapping"]]
        return pieces["input_ids"], np.searchsorted(next_starts, ends, side="right")

    def _states(self, subwords: list[int]) -> NDArray[np.float32]:
        """The mean of two layers at two thirds of the depth, beside that of the last two."""
        import torch

        ids = torch.tensor([self._opening + subwords + self._closing], device=self._device)
        with torch.inference_mode():
            layers = self._model(input_ids=ids, output_hidden_states=True).hidden_states
            middle = 2 * (len(layers) - 1) // 3
            pairs = [layers[middle : middle + 2], layers[-2:]]
            states = torch.cat([torch.cat(pair).float().mean(0) for pair in pairs], dim=1)
        return states[len(self._opening) :][: len(subwords)].cpu().numpy()


@dataclass
class Encoding:
    """How a model uses an encoder: which one, and how its vectors are standardised."""

    name: str
    fingerprint: str
    mean: Floats
    scale: Floats
    loaded: Encoder | None = None

    @classmethod
    def fit(cls, encoder: Encoder, vectors: Halves) -> "Encoding":
        sample = vectors[:: 1 + len(vectors) // _SAMPLE].astype(np.float32)
        scale = _SPREAD / np.maximum(sample.std(axis=0), 1e-3)
        return cls(encoder.name, encoder.fingerprint, sample.mean(axis=0), scale, encoder)

    def encoder(self) -> Encoder:
        """The encoder, loaded at its first use, if it is the one that training used."""
        with _LOADING:
            if self.loaded is None:
                encoder = Encoder(self.name)
                if encoder.fingerprint != self.fingerprint or encoder.width != len(self.mean):
                    raise ChaintagError(
                        f"{self.name}: this is not the encoder that the model was trained with "
                        "(its fingerprint differs). Name that one with --encoder, or train again"
                    )
                self.loaded = encoder
            return self.loaded

    def block(self, batch: TokenBatch, *, cached: bool) -> Standardised:
        """The tokens' vectors. Only corpora are `cached`: a stream of text would fill the disk."""
        encoder, documents = self.encoder(), words_by_document(batch)
        if cached:
            return Standardised(encoder.encode_corpus(documents), self.mean, self.scale)
        return Standardised(np.vstack(list(map(encoder.encode, documents))), self.mean, self.scale)


def _windows(length: int, size: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping windows, each with the part of it that has enough context to be kept."""
    margin, done = size // 8, 0
    while done < length:
        start = max(0, done - margin)
        stop = min(length, start + size)
        kept_until = stop if stop == length else stop - margin
        yield slice(start, stop), slice(done, kept_until)
        done = kept_until


def _load(transformers: Any, name: str) -> tuple[Any, Any, set[str]]:
    """The tokenizer, the model, and the names of weights that its files did not hold."""
    logs = transformers.utils.logging
    verbosity, had_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        model, report = transformers.AutoModel.from_pretrained(
            name, trust_remote_code=False, output_loading_info=True, dtype="float32"
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # the hub, the network and the files each raise their own kinds
        raise ChaintagError(
            f"{name}: the encoder cannot be loaded ({str(error).strip().partition(chr(10))[0]}). "
            "Check the name and the network, or give a folder that holds the model; "
            "models that need their own code are not supported"
        ) from error
    finally:
        logs.set_verbosity(verbosity)
        if had_bars:
            logs.enable_progress_bar()
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ChaintagError(f"{name}: the encoder has no usable tokenizer. Add its tokenizer.json")
    return tokenizer, model, set(report["missing_keys"])


def _fingerprint(tokenizer: Any, model: Any, untrained: set[str]) -> str:
    """A digest of the vocabulary and the weights, whatever files or names they came under."""
    digest = hashlib.sha256(json.dumps(sorted(tokenizer.get_vocab().items())).encode())
    weights = [w for name, w in model.named_parameters() if name not in untrained]
    for part in sorted(hashlib.sha256(w.detach().contiguous().numpy()).digest() for w in weights):
        digest.update(part)
    return digest.hexdigest()


def _special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids that the model expects before and after a text."""
    sample = tokenizer("a", return_special_tokens_mask=True)
    ids, special = sample["input_ids"], sample["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def _hardware(torch: Any) -> tuple[str, Any]:
    """The device, and the number type: bfloat16 is twice as fast on a CPU that has it."""
    if torch.cuda.is_available():
        return "cuda", torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return "cpu", torch.bfloat16 if has_bfloat16 else torch.float32
