"""The page of chaintag label, in Chromium."""

import json

import pytest
from labelling_page import started

import chaintag

MARKUP = "Try <b onclick=alert(1) pad thai &amp; 🍜 ramen now"
HEBREW = "אכלנו 👍🏽 שקשוקה חריפה אתמול"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("page")


@pytest.fixture(scope="module")
def page_service(folder):
    texts = [MARKUP, HEBREW, *(f"Table {n} had soup number {n} today" for n in range(60))]
    lines = (json.dumps({"text": text}) + "\n" for text in texts)
    (folder / "texts.jsonl").write_text("".join(lines))
    types = ["--type", "Dish", "--type", "<i>Price</i>"]
    with started(folder / "texts.jsonl", *types, "-o", folder / "labels") as service:
        yield service


@pytest.fixture
def open_sentence(page_service, visit, expect):
    def open_sentence(query, **options):
        """Open the page, and reach a sentence by keyboard."""
        page = visit(page_service, **options)
        expect(page.locator("#sentence")).not_to_be_empty()
        page.keyboard.press("/")
        page.keyboard.type(query)
        page.keyboard.press("Enter")
        expect(page.locator("#results button").first).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#sentence")).to_be_focused()
        for _ in range(page.locator("#sentence mark").count()):  # other tests have taught a model
            page.locator("#sentence .label").first.click()
        return page

    return open_sentence


def press(page, expect, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("#card")).to_have_attribute("aria-busy", "false")


def stored(folder, text):
    path = folder / "labels" / "accepted.jsonl"
    found = [d for d in (chaintag.read(path) if path.exists() else []) if d.text == text]
    return [[(entity.text, entity.label) for entity in d.entities] for d in found]


def word(page, text):
    return page.locator("#sentence").get_by_text(text, exact=True)


def test_the_mouse_marks_tokens_and_text_stays_text(open_sentence, expect, folder):
    page = open_sentence("thai")
    expect(page.locator("#sentence")).to_have_text(MARKUP)
    word(page, "thai").drag_to(word(page, "pad"))
    word(page, "now").click()
    press(page, expect, "2")
    word(page, "ramen").click()
    word(page, "now").click()
    expect(page.locator("#sentence .label")).to_have_text(["Dish", *["<i>Price</i>"] * 2])
    word(page, "now").click()
    press(page, expect, "Enter")
    assert stored(folder, MARKUP) == [[("pad thai", "Dish"), ("ramen", "<i>Price</i>")]]
    expect(page.locator("#answers")).to_contain_text("pad thai")
    assert not page.locator("main i, #work b:visible, #answers b").count()


def test_the_keyboard_marks_undoes_and_goes_back(open_sentence, expect, folder):
    page = open_sentence("שקשוקה", width=360, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    press(page, expect, *["ArrowLeft"] * 3, "Shift+ArrowLeft", "1", "ArrowLeft", "2", "u", "Enter")
    assert stored(folder, HEBREW) == [[("שקשוקה חריפה", "Dish")]]
    press(page, expect, "s", "b", "b")
    expect(page.locator("#why")).to_have_text("You accepted this earlier")
    press(page, expect, *["ArrowLeft"] * 3, "Delete", "Enter")
    assert stored(folder, HEBREW) == [[]]
    press(page, expect, "u")
    assert stored(folder, HEBREW) == [[("שקשוקה חריפה", "Dish")]]
    press(page, expect, "u", "u")
    assert stored(folder, HEBREW) == []
    expect(page.locator("#sentence mark")).to_have_text(["שקשוקה חריפהDish"])


def test_marks_outlast_a_failed_save_and_a_reload(open_sentence, expect, folder):
    page, text = open_sentence("number 41"), "Table 41 had soup number 41 today"
    word(page, "soup").click()
    page.route("**/answer", lambda route: route.abort())
    press(page, expect, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    page.reload()
    expect(page.locator("#sentence mark")).to_have_text(["soupDish"])
    press(page, expect, "Enter")
    assert stored(folder, text) == []
    page.unroute("**/answer")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("alert")).to_be_hidden()
    assert stored(folder, text) == [[("soup", "Dish")]]


def test_a_second_tab_replaces_no_answer_unseen(open_sentence, expect, folder):
    first, second = open_sentence("number 42"), open_sentence("number 42")
    text = "Table 42 had soup number 42 today"
    for page, name in ((first, "soup"), (second, "Table")):
        word(page, name).click()
        press(page, expect, "Enter")
    expect(second.get_by_role("alert")).to_contain_text("Another tab")
    assert stored(folder, text) == [[("soup", "Dish")]]
    press(second, expect, "u", "Enter")
    assert stored(folder, text) == [[("Table", "Dish")]]


def test_the_score_is_plotted_by_type(page_service, visit, expect):
    sentence = page_service.ask("/sentence")["sentence"]
    for _ in range(30):
        answer = {"verdict": "accept", "spans": [{"start": 3, "end": 4, "label": "Dish"}]}
        sentence = page_service.ask("/answer", id=sentence["id"], **answer)["sentence"]
    page = visit(page_service)
    page.locator("#scores").get_by_role("button", name="Dish").click()
    expect(page.locator("#scores [aria-pressed=true]")).to_have_text("Dish")
    expect(page.locator("#outlook")).to_contain_text("too early")
    assert len(page.locator("#line").get_attribute("points").split()) == 5


def test_a_review_takes_a_suggestion(visit, expect, tmp_path):
    lines = [f"We\tO\nsaw\tO\nOslo\tB-LOC\n{n}\tO\n\n" for n in range(20)]
    (tmp_path / "x.conll").write_text("".join([*lines, "We\tO\nsaw\tO\nOslo\tO\n.\tO\n\n"]))
    with started("--review", tmp_path / "x.conll", "-o", tmp_path / "out") as service:
        page = visit(service, 360)
        expect(page.locator("#suggestion .differs")).to_have_text(["OsloLOC"])
        press(page, expect, "a", "Enter")
        expect(page.locator("#left")).to_contain_text("1 sentence corrected")
    assert (tmp_path / "out" / "x.conll").read_text().count("B-LOC") == 21
