import pytest


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty folder for teachers' labels and encodings. Compiled kernels stay where they are."""
    for module in ("training.teachers.label_cache", "features.dense.encoder"):
        monkeypatch.setattr(f"chaintag.{module}.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"
