import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import chaintag
from chaintag import jit

if jit.IS_TUNED:
    jit.tuned.checks_every_call = True

# A first call may compile a kernel, and a run must not depend on luck.
settings.register_profile(
    "chaintag", deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("chaintag")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, which are not part of the repository."""
    if not os.environ.get("CHAINTAG_CORPORA"):
        pytest.skip("set CHAINTAG_CORPORA to the folder of corpora")
    return Path(os.environ["CHAINTAG_CORPORA"]).resolve()


@pytest.fixture(scope="session")
def sample():
    """The path of the bundled sample."""
    return Path(chaintag.__file__).parent / "data" / "sample.conll"


@pytest.fixture(scope="session")
def split(sample):
    """The sample's training documents, and every fifth one held out."""
    documents = chaintag.read(sample)
    return [d for number, d in enumerate(documents) if number % 5 != 4], documents[4::5]


@pytest.fixture(scope="session")
def tagger(split):
    return chaintag.train(split[0])


@pytest.fixture(scope="session")
def model(tagger, tmp_path_factory):
    """The path of `tagger`'s file."""
    path = tmp_path_factory.mktemp("model") / "ner.chaintag"
    tagger.save(path)
    return path


@pytest.fixture(scope="module")
def browser():
    """Chromium, for one module only: Playwright keeps an event loop running while it is open."""
    playwright = pytest.importorskip("playwright.sync_api")
    programs = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    program = next(filter(None, programs), None)
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def tiny_transformer(tmp_path_factory):
    """Saves a model of a kind of `transformers` with random weights, and returns its folder."""
    transformers = pytest.importorskip("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")

    def make(kind, **settings):
        folder, model_class = tmp_path_factory.mktemp(kind), getattr(transformers, kind)
        config = model_class.config_class(vocab_size=len(tokenizer), **settings)
        transformers.set_seed(0)
        model_class(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return make
