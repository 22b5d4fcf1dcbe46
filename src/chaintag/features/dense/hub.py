"""Models on the Hugging Face hub: their files, their revision, and why one cannot be had."""

from contextlib import suppress
from pathlib import Path

from chaintag.errors import DataError, missing_extra


def model_file(source: str, name: str) -> Path:
    """Return a file of a model's folder, or of its copy from the hub."""
    if Path(source).is_dir():
        return Path(source) / name
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise missing_extra("vectors", f"{source} is not a file, and fetching a model") from error
    try:
        return Path(hf_hub_download(source, name))
    except Exception as error:  # the hub and its network library each raise their own kinds
        raise OSError(f"{name}: {error}") from error


def cached_revision(source: str) -> str | None:
    """Return the commit of a model that has just been fetched, or None for a folder."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # a folder's path is no name on the hub
        if isinstance(path := try_to_load_from_cache(source, "config.json"), str):
            return Path(path).parent.name
    return None


def why_not_loaded(source: str, cause: str, remedy: str, error: BaseException) -> DataError:
    """Return the error to show. A gated model gets its remedy, however deep its error lies."""
    inner: BaseException | None = error
    while inner:
        if type(inner).__name__ == "GatedRepoError":
            remedy = "Accept its terms on its Hugging Face page, then run 'hf auth login'"
            return DataError("this model is gated", remedy, source)
        inner = inner.__cause__ or inner.__context__
    reason = str(error).strip().partition("\n")[0]
    return DataError(f"{cause} ({reason})", remedy, source)
