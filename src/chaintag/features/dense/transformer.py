"""A Hugging Face model, run over documents of any length. No code from its repository is run."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chaintag.core.arrays import Floats
from chaintag.errors import ChaintagError, missing_extra
from chaintag.features.dense.hub import why_not_loaded

LONGEST_WINDOW = 512  # subwords
_BATCH = 1536  # subwords, padding included. A CPU gains nothing from more.
_MOST_PADDING = 1.1  # the longest window of a batch over its shortest
_SURROGATE = re.compile("[\ud800-\udfff]")


class Subwords(NamedTuple):
    """What a model says of one text: a row for each subword, and for each word that it covers."""

    values: Floats  # [rows, width]
    words: NDArray[np.intp]  # [rows]: the word's number
    numbers: NDArray[np.intp]  # [rows]: the subword's number


class _Window(NamedTuple):
    text: int
    context: slice  # of the text's subwords: what the model reads
    kept: slice  # and what it is believed on


def is_token_classifier(name: str) -> bool:
    """Return whether a model was fine-tuned to label tokens."""
    with _loading(name) as transformers:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    return any(kind.endswith("ForTokenClassification") for kind in config.architectures or ())


class Transformer:
    """A model that the class `kind` of `transformers` loads. Threads may share it."""

    def __init__(self, name: str, kind: str = "AutoModel", revision: str | None = None) -> None:
        options = {"trust_remote_code": False, "revision": revision}
        with _loading(name) as transformers:
            model, report = getattr(transformers, kind).from_pretrained(
                name, output_loading_info=True, dtype="float32", **options
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        if not self._tokenizer.is_fast or len(self._tokenizer) <= len(
            self._tokenizer.all_special_ids
        ):
            raise ChaintagError(
                f"{name}: the model has no usable tokenizer. Add its tokenizer.json"
            )
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self.config, missing = model.config, set(report["missing_keys"])
        self.fingerprint = _fingerprint(self._tokenizer, model, missing)
        in_use = _part_in_use(model, missing, name)
        self._opening, self._closing = _special_tokens(self._tokenizer)
        longest = min(_positions(model), self._tokenizer.model_max_length)
        self._window = longest - len(self._opening) - len(self._closing)
        self._device, precision = _hardware()
        self._model = in_use.eval().to(self._device, precision)
        self._lock = threading.Lock()

    def run(
        self, texts: Sequence[Sequence[str]], width: int, output: Callable[..., Any]
    ) -> list[Subwords]:
        """Read texts, which are lists of words, in batches of overlapping windows.

        `output(model, **inputs)` gives the tensor [windows, subwords, width] that is wanted.
        """
        import torch

        with self._lock, torch.inference_mode():
            split = list(map(self._split, texts))
            values = [np.empty((len(ids), width), np.float32) for ids, _, _ in split]
            windows = [
                _Window(text, *slices)
                for text, (ids, _, _) in enumerate(split)
                for slices in overlapping_windows(len(ids), self._window)
            ]
            for batch in _batches(windows):
                inputs = self._inputs([split[w.text][0][w.context] for w in batch])
                rows = output(self._model, **inputs)[:, len(self._opening) :].float().cpu().numpy()
                for (text, context, kept), row in zip(batch, rows, strict=True):
                    inside = slice(kept.start - context.start, kept.stop - context.start)
                    values[text][kept] = row[inside]
        return [
            Subwords(rows[numbers], words, numbers)
            for rows, (_, words, numbers) in zip(values, split, strict=True)
        ]

    def _inputs(self, windows: list[list[int]]) -> dict[str, Any]:
        import torch

        rows = [torch.tensor(self._opening + ids + self._closing) for ids in windows]
        pad = torch.nn.utils.rnn.pad_sequence
        tensors = {
            "input_ids": pad(rows, True, self._tokenizer.pad_token_id or 0),
            "attention_mask": pad(list(map(torch.ones_like, rows)), True),
        }
        return {name: tensor.to(self._device) for name, tensor in tensors.items()}

    def _split(self, words: Sequence[str]) -> tuple[list[int], NDArray[np.intp], NDArray[np.intp]]:
        """Return the subwords' ids, and the `words` and `numbers` of Subwords."""
        from chaintag.features.dense.spacing import Joined

        spaces = ["" if isinstance(word, Joined) else " " for word in words[1:]]
        # Cased models shatter words in capitals, as in headlines.
        words = [word.title() if len(word) > 3 and word.isupper() else word for word in words]
        spelt = [space + word for space, word in zip(["", *spaces], words, strict=False)]
        pieces = self._tokenizer(
            _SURROGATE.sub("?", "".join(spelt)),
            add_special_tokens=False,
            return_offsets_mapping=True,
            split_special_tokens=True,
            verbose=False,
        )
        word_ends = np.cumsum(list(map(len, spelt)))
        starts, ends = np.array(pieces["offset_mapping"], np.intp).reshape(-1, 2).T
        lasts = np.searchsorted(word_ends, ends)
        firsts = lasts
        if "" in spaces:  # so one subword may cover several words
            firsts = np.minimum(lasts, np.searchsorted(word_ends, starts, "right"))
        numbers = np.repeat(np.arange(len(lasts)), 1 + lasts - firsts)
        places = np.arange(len(numbers)) - numbers.searchsorted(numbers)
        return pieces["input_ids"], firsts[numbers] + places, numbers


def overlapping_windows(length: int, size: int) -> Iterator[tuple[slice, slice]]:
    """Cover a text with windows, each with the part that has enough context to be kept."""
    margin, done = size // 8, 0
    while done < length:
        start = max(0, done - margin)
        stop = min(length, start + size)
        kept_until = stop if stop == length else stop - margin
        yield slice(start, stop), slice(done, kept_until)
        done = kept_until


def _batches(windows: list[_Window]) -> Iterator[list[_Window]]:
    """Group windows of about the same length, so that little is spent on padding."""

    def length(window: _Window) -> int:
        return int(window.context.stop - window.context.start)

    batch: list[_Window] = []
    for window in sorted(windows, key=length, reverse=True):
        longest = length(batch[0]) if batch else 0
        if longest * (len(batch) + 1) > _BATCH or longest > _MOST_PADDING * length(window) + 4:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


@contextmanager
def _loading(name: str) -> Iterator[Any]:
    """Keep the library quiet while it loads, and turn its failures into one clear error."""
    try:
        import torch  # noqa: F401
        import transformers
    except ImportError as error:
        raise missing_extra("encoder", f"The transformer {name}") from error
    logs: Any = transformers.utils.logging
    verbosity, had_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:  # the hub, the network and the files each raise their own kinds
        remedy = (
            "Check the name and the network, or give a folder that holds the model; "
            "models that need their own code are not supported"
        )
        raise why_not_loaded(name, "the model cannot be loaded", remedy, error) from error
    finally:
        logs.set_verbosity(verbosity)
        if had_bars:
            logs.enable_progress_bar()


def _part_in_use(model: Any, missing: set[str], name: str) -> Any:
    """Return the model without its decoder and pooler. All its weights must have been loaded."""
    names = {id(weight): key for key, weight in model.named_parameters()}
    if hasattr(model, "encoder") and hasattr(model, "decoder"):
        model = model.get_encoder()
    used = {names[id(weight)] for weight in model.parameters()}
    if random := sorted(key for key in used & missing if "pooler" not in key):
        raise ChaintagError(
            f"{name}: {len(random):,} of the model's weights are not in its files (first "
            f"{random[0]}), and would be random. Check that config.json belongs to these weights"
        )
    return model


def _positions(model: Any) -> int:
    """Return the most subwords that a model reads at once."""
    positions = getattr(model.config, "max_position_embeddings", -1)  # XLNet's -1 is no limit
    for name, module in model.named_modules():
        padding = getattr(module, "padding_idx", None)
        if name.endswith("position_embeddings") and padding is not None:
            positions -= padding + 1  # RoBERTa counts its positions from after that one
    return min(positions, LONGEST_WINDOW) if positions > 0 else LONGEST_WINDOW


def _fingerprint(tokenizer: Any, model: Any, missing: set[str]) -> str:
    """Return a digest of the vocabulary and the weights, whatever files or names they have."""
    digest = hashlib.sha256(json.dumps(sorted(tokenizer.get_vocab().items())).encode())
    weights = [w for name, w in model.named_parameters() if name not in missing]
    for part in sorted(hashlib.sha256(w.detach().contiguous().numpy()).digest() for w in weights):
        digest.update(part)
    return digest.hexdigest()


def _special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Return the ids that the model expects before and after a text."""
    sample = tokenizer("a", return_special_tokens_mask=True)
    ids, special = sample["input_ids"], sample["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def _hardware() -> tuple[str, Any]:
    """Return the device and the number type. On a CPU that has bfloat16, it is twice as fast."""
    import torch

    if torch.cuda.is_available():
        return "cuda", torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return "cpu", torch.bfloat16 if has_bfloat16 else torch.float32
