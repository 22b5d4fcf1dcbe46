from dataclasses import replace
from importlib.resources import files

import pytest

import chaintag
from chaintag import Document

SAMPLE = chaintag.read(str(files("chaintag") / "data/sample.conll"))
NAME = "<b>" + "long" * 40 + ".conll"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    train = [replace(document, source=NAME) for document in SAMPLE[:20]]
    results = chaintag.compare(
        train, SAMPLE[50:], output=folder, preset="classic", runs=2, epochs=3, search=True
    )
    return results, (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("width", [1200, 340])
def test_the_page_holds_its_figures_and_conclusions_at_any_width(study, open_page, width):
    results, html = study
    page = open_page(html, width)
    text = page.inner_text("main")
    assert all(sentence in text for sentence in [NAME, *results.conclusions.values()])
    assert page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth > 0)") == [True] * 3
    overflows = "all => all.filter(e => e.scrollWidth > e.clientWidth).length"
    assert page.eval_on_selector_all("html, .scroll", overflows) == 0
    for number, row in enumerate(results.summary.values(), 1):
        assert f"{100 * row['f1_mean']:.2f}" in page.inner_text(
            f"#final tbody > :nth-child({number})"
        )


@pytest.mark.parametrize(("runs", "variance"), [(1, "two or more"), (2, "too few")])
def test_too_little_data_gets_a_note_in_each_parts_place(open_page, tmp_path, runs, variance):
    tiny = Document.from_tokens(SAMPLE[0].sentences, SAMPLE[0].tags)
    chaintag.compare([tiny], output=tmp_path, runs=runs, epochs=1)
    page = open_page((tmp_path / "report.html").read_text("utf-8"))
    notes = {"epochs": "too few", "sizes": "too few", "variance": variance, "gap": "too small"}
    for part, note in notes.items():
        assert note in page.inner_text(f"#{part}")
    assert page.locator("img").count() == 0
