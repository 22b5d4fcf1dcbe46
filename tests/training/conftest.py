import pytest


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty folder for teachers' labels and encodings. Compiled kernels stay where they are."""
    for module in ("training.teacher_labels", "features.dense.encoder"):
        monkeypatch.setattr(f"chaintag.{module}.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def tiny_transformer(tmp_path_factory):
    """Saves a model of a kind of `transformers` with random weights, and returns its folder."""
    transformers = pytest.importorskip("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")

    def make(kind, **settings):
        folder, model_class = tmp_path_factory.mktemp(kind), getattr(transformers, kind)
        config = model_class.config_class(vocab_size=len(tokenizer), **settings)
        model_class(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return make
