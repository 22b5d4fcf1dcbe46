import re

import pytest
from commands import run
from hypothesis import given
from hypothesis import strategies as st

from chaintag import Document, Entity
from chaintag.evaluation.findings import Findings
from chaintag.evaluation.matching import pair_up
from chaintag.evaluation.outcomes import outcomes
from chaintag.evaluation.scores import all_scores
from chaintag.formats import read
from chaintag.reports.highlight import highlighted_page
from chaintag.reports.passages import PASSAGES_OF_A_KIND, passages
from chaintag.reports.score_page import STRINGS, score_page

MARKUP = '</script><i id="injected">\'&amp;{{ 1 }}</i><!--'


def compared(*rows):
    """Each row is a text, its gold spans, and its predicted spans with their confidences."""
    gold = [Document(text, spans) for text, spans, _ in rows]
    predicted = [
        Document(text, [Entity(*span, confidence=confidence) for *span, confidence in guesses])
        for text, _, guesses in rows
    ]
    return pair_up(gold, predicted)


PAIRS = compared(
    ("Ada sings", [(0, 3, "PER")], [(0, 3, "PER", 0.99)]),
    ("Oslo sleeps", [(0, 4, "LOC")], []),
    ("Lima won", [(0, 4, "ORG")], [(0, 4, "LOC", 0.6)]),
    (
        "Ann Wu left Rome",
        [(0, 6, "PER"), (12, 16, "LOC")],
        [(0, 3, "PER", 0.7), (12, 16, "LOC", 1)],
    ),
    ("Rain fell", [], [(0, 4, "PER", 0.9)]),
)
BOTH_PAGES = pytest.mark.parametrize(
    "page_of",
    [highlighted_page, lambda gold: score_page(Findings(pair_up(gold, gold), gold[0].text[:99]))],
    ids=["highlighted", "scores"],
)


def cells(page, table):
    rows = page.locator(f"#{table} tbody tr").all()
    return [row.locator("th, td").all_inner_texts() for row in rows]


def visible(page):
    texts = page.locator("article:visible dd:first-of-type").all_inner_texts()
    return [re.match("[A-Z][a-z]+", text)[0] for text in texts]


def test_the_tables(open_page):
    page = open_page(score_page(Findings(PAIRS, "test")))
    overall, *types = cells(page, "scores")
    assert overall[:2] + overall[4:] == ["All types", "40.00", "40.00", "40.00", "5", "5", "2"]
    low, high = map(float, overall[2].split("–"))
    assert low < 40 < high
    assert [row[:2] for row in types] == [["LOC", "50.00"], ["ORG", "0.00"], ["PER", "40.00"]]
    assert [row[:2] for row in cells(page, "errors")] == [
        [kind, "1"] for kind in ["wrong type", "wrong boundary", "missed", "spurious"]
    ]
    assert cells(page, "confusion") == [
        ["LOC", "1", "0", "0", "0", "1"],
        ["ORG", "1", "0", "0", "0", "0"],
        ["PER", "0", "0", "1", "1", "0"],
        ["wrong boundary", "0", "0", "1", "", ""],
        ["spurious", "0", "0", "1", "", ""],
    ]


def test_errors_have_their_file_and_line_and_strings_their_counts(open_page, tmp_path):
    (tmp_path / "gold.conll").write_text("It\tO\n\nSo\tO\nOslo\tB-LOC\n\nOslo\tB-LOC\n")
    [gold] = read(tmp_path / "gold.conll")
    pairs = pair_up([gold], [Document(gold.text, [(0, 2, "LOC")])])
    page = open_page(score_page(Findings(pairs, "test")))
    places = page.locator("article > .note").all_inner_texts()
    assert places == [f"{tmp_path / 'gold.conll'}, line {line}" for line in (1, 4, 6)]
    assert cells(page, "missed") == [["Oslo", "LOC", "2"]]
    assert cells(page, "wrong") == [["It", "LOC", "1"]]


def test_a_frequent_name_leads_to_all_of_its_lines(open_page, tmp_path):
    rain = PASSAGES_OF_A_KIND + 5
    names = ["Rain"] * rain + ["Oslo", "Oslofjord"] * 3
    (tmp_path / "gold.conll").write_text("".join(f"{name}\tB-LOC\n\n" for name in names))
    gold = read(tmp_path / "gold.conll")
    page = open_page(score_page(Findings(pair_up(gold, [Document(d.text) for d in gold]), "test")))
    page.fill("[name=words]", "fjord")
    for name in "Rain", "Oslo":
        page.get_by_role("link", name=name, exact=True).click()
        lines = ", ".join(str(2 * n + 1) for n, each in enumerate(names) if each == name)
        assert page.inner_text(".places:visible li") == f"{tmp_path / 'gold.conll'}, lines {lines}"
    page.wait_for_function("document.querySelector('output').value.startsWith('3 of')")
    assert visible(page) == ["Oslo"] * 3
    page.get_by_role("link", name="Show every sentence").click()
    page.wait_for_function("!document.querySelector('article[hidden]')")


def test_a_tagged_folder_names_its_files(open_page, model, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "<i>.txt").write_text("Ada lived in London.")
    (tmp_path / "in" / "b.jsonl").write_text('{"text": "Oslo"}\n{"text": "Lima"}\n')
    run("tag", model, "in", "-o", "out.html", cwd=tmp_path)
    page = open_page((tmp_path / "out.html").read_text("utf-8"))
    first, *others = page.locator("article .source").all_inner_texts()
    assert first.startswith("in/<i>.txt")
    assert others == ["in/b.jsonl, line 1", "in/b.jsonl, line 2"]


def test_the_old_model_and_the_curve(open_page):
    old = compared(*((pair.document.text, pair.gold, []) for pair in PAIRS))
    curve = {0: all_scores(old), 2: all_scores(PAIRS)}
    findings = Findings(PAIRS, "test", recall_bias=2, curve=curve, old_name=MARKUP, old_pairs=old)
    page = open_page(score_page(findings), width=320)
    overall = cells(page, "against")[0]
    assert overall[:2] + overall[3:7] == ["All types", "+40.00", "0.00", "40.00", "2", "0"]
    page.click("#fixed summary")
    assert page.locator("#fixed li").first.inner_text().startswith("“Ada” PER: the old model has")
    assert [row[:3] for row in cells(page, "curve")] == [["0", "0.0", "0.0"], ["2", "40.0", "40.0"]]
    assert page.locator("figure img").evaluate("image => image.naturalWidth") > 0
    assert page.locator("#injected").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_confident_errors_come_first_and_the_filters_combine(open_page):
    page = open_page(score_page(Findings(PAIRS, "test")))
    assert visible(page) == ["Rain", "Ann", "Lima", "Oslo", "Ada"]
    page.select_option("[name=type]", label="LOC")
    assert visible(page) == ["Ann", "Lima", "Oslo"]
    page.select_option("[name=kind]", label="missed")
    assert visible(page) == ["Oslo"]
    page.select_option("[name=kind]", label="wrong boundary")
    assert page.inner_text("output") == "0 of 5 shown"
    page.select_option("[name=type]", label="any")
    page.fill("[name=words]", "wu LEFT")
    page.press("[name=words]", "Enter")
    assert visible(page) == ["Ann"]
    assert page.locator(".outlined:visible").all_inner_texts() == ["Ann WuPER", "AnnPER"]
    page.fill("[name=words]", "PER")
    assert visible(page) == []


@BOTH_PAGES
def test_markup_stays_text(open_page, page_of):
    page = open_page(page_of([Document(f"{MARKUP} {MARKUP}", [(0, len(MARKUP), MARKUP)])]))
    assert page.locator("#injected").count() == 0
    assert page.inner_text(".text") == f"{MARKUP}{MARKUP} {MARKUP}"
    assert page.inner_text(".label") == MARKUP


def test_markup_in_an_error_can_be_filtered(open_page):
    wrong = (MARKUP, [(0, len(MARKUP), MARKUP)], [(0, len(MARKUP), "PER", 0.5)])
    page = open_page(score_page(Findings(compared(wrong, ("Ada", [(0, 3, "PER")], [])), "test")))
    page.select_option("[name=type]", label=MARKUP)
    assert page.locator("#injected").count() == 0
    assert page.inner_text("article:visible li").count(MARKUP) == 3


@BOTH_PAGES
def test_surrogates_and_control_characters_are_replaced(open_page, page_of):
    page = open_page(page_of([Document("\ud800\x1b\0 😀 Oslo", [(6, 10, "L\udfff")])]))
    assert page.inner_text(".text") == "\ufffd\ufffd\ufffd 😀 OsloL\ufffd"


@BOTH_PAGES
def test_right_to_left_text_reads_from_the_right(open_page, page_of):
    page = open_page(page_of([Document("דנה גרה בחיפה", [(0, 3, "PER"), (8, 13, "LOC")])]))
    first, second = (mark.bounding_box()["x"] for mark in page.locator("mark").all())
    assert first > second > 600


@BOTH_PAGES
def test_a_narrow_window_does_not_scroll_sideways(open_page, page_of):
    page = open_page(page_of([Document("x" * 500, [(0, 200, "LONG" * 30)])]), width=320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_notebook_shows_a_document_and_keeps_its_own_styles(open_page):
    view = Document(f"Ada {MARKUP}", [(0, 3, "PER")])._repr_html_()
    page = open_page(['<mark id="outside">x</mark>', view])
    assert page.inner_text(".text") == f"AdaPER {MARKUP}"
    border = "mark => getComputedStyle(mark).borderBottomWidth"
    assert [mark.evaluate(border) for mark in page.locator("mark").all()] == ["0px", "2px"]


def test_documents_are_streamed():
    documents = iter([Document("Oslo"), Document("Lima")])
    next(piece for piece in highlighted_page(documents) if "Oslo" in piece)
    assert next(documents).text == "Lima"


def test_overlapping_entities_repeat_no_text(open_page):
    spans = [(8, 13, "L"), (0, 13, "O"), (10, 19, "CROSSING")]
    page = open_page(highlighted_page([Document("Bank of Ghana today", spans)]))
    assert page.inner_text(".text") == "Bank of GhanaLO today"


def test_a_big_input_keeps_every_kind_and_says_what_is_left_out():
    many = PASSAGES_OF_A_KIND + 25
    pairs = compared(*[("Rain", [], [(0, 4, f"T{n}", n / many)]) for n in range(many)])
    html = "".join(score_page(Findings(pairs + PAIRS[1:2], "test")))
    assert html.count("<article") == PASSAGES_OF_A_KIND + 1 + STRINGS  # each listed name has room
    assert "10 more sentences are left out, 10 of them with errors" in html
    assert "Only the 20 types with the most errors are shown, of 426" in html
    assert "MISSED:" in html


def test_a_long_text_is_shown_only_around_its_entities():
    text = "la " * 100_000 + "Oslo" + " la" * 100_000
    pairs = compared((text, [(300_000, 300_004, "LOC")], [(0, 200_000, "LOC", 0.5)]))
    html = "".join(score_page(Findings(pairs, "test")))
    assert len(html) < 20_000
    assert re.search("…[la ]+<mark[^>]*>Oslo", html)


@pytest.mark.parametrize("documents", [[], [Document("")], [Document("No entities")]])
def test_nothing_to_score_still_makes_a_page(open_page, documents):
    page = open_page(score_page(Findings(pair_up(documents, documents), "test")))
    assert cells(page, "scores")[0][:3] == ["All types", "0.00", "none"]


SPANS = st.lists(st.tuples(st.integers(0, 899), st.integers(1, 40)), max_size=12)


@given(st.sets(st.integers(0, 939), max_size=6), SPANS, SPANS)
def test_passages_hold_each_outcome_once_and_no_other_entity(breaks, gold, predicted):
    text = "".join("\n" if position in breaks else "x" for position in range(940))
    sides = ([Document(text, [(at, at + n, "A") for at, n in side])] for side in (gold, predicted))
    (pair,) = pair_up(*sides)
    found = outcomes(pair)
    cover = list(passages(pair.document, 1, found))
    assert [outcome for passage in cover for outcome in passage.outcomes] == found
    for passage in cover:
        touched = [each for each in found if each.start < passage.end and each.end > passage.start]
        assert touched == passage.outcomes
        assert all(passage.start <= each.start and each.end <= passage.end for each in touched)
