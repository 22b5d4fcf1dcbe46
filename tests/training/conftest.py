import pytest


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty folder for teachers' labels and encodings. Compiled kernels stay where they are."""
    monkeypatch.setattr(
        "chaintag.features.dense.disk_cache.cache_folder", lambda: tmp_path / "cache"
    )
    return tmp_path / "cache"
