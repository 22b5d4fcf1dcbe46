"""The service's page, in Chromium."""

import pytest
from service import eventually, serving
from studio_messages import WEBHOOK, annotated, predicted

TEXT = "😀 Ada Lovelace lived in London, far from Quux and the Zembla hills."
MARKUP = '<img src=x onerror="alert(1)"> &amp; </script>'


def marks_of(document):
    return [f"{e.text}{e.label} {100 * e.confidence:.0f}%" for e in document.entities]


@pytest.mark.parametrize("width", [1200, 360])
def test_tagging_the_bias_and_the_reasons(service, tagger, visit, expect, width):
    page = visit(service, width)
    page.get_by_label("Text", exact=True).fill(TEXT)
    marks = page.locator("#tagged mark")
    expect(marks).to_have_text(marks_of(tagger.tag(TEXT)))

    page.get_by_label("Recall bias").fill("4")
    eager = marks_of(tagger.tag(TEXT, recall_bias=4))
    assert eager != marks_of(tagger.tag(TEXT))
    expect(marks).to_have_text(eager)

    marks.first.click()
    why = service.ask("/explain", text=TEXT, recall_bias=4)["entities"][0]
    expect(page.locator("#verdict")).to_contain_text(f"{why['score']:+.2f}")
    strongest = page.locator("#reasons tbody tr").first
    expect(strongest).to_contain_text(why["contributions"][0]["feature"])
    expect(strongest).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_role("button", name="Close").click()
    expect(strongest).to_be_hidden()


def test_text_stays_text_and_a_refusal_is_shown(service, visit, expect):
    page = visit(service)
    page.fill("#text", MARKUP)
    expect(page.locator("#tagged")).to_contain_text("onerror")
    assert page.locator("#tagged :not(mark, bdi)").count() == 0
    page.route("**/tag", lambda route: route.fulfill(status=429, json={"detail": "Too busy"}))
    page.fill("#text", TEXT)
    expect(page.get_by_role("alert")).to_have_text("Too busy")


def test_an_entity_that_the_bias_added_says_so(service, visit, expect):
    explained = service.ask("/explain", text=TEXT, recall_bias=4)["entities"]
    needs_bias = ["needs_bias" in entity for entity in explained]
    page = visit(service)
    page.get_by_label("Recall bias").fill("4")
    page.fill("#text", TEXT)
    marks, verdict = page.locator("#tagged mark"), page.locator("#verdict")
    marks.nth(needs_bias.index(True)).click()
    expect(verdict).to_contain_text("only because of the recall bias of 4")
    marks.nth(needs_bias.index(False)).click()
    expect(verdict).not_to_contain_text("bias")


def test_an_old_texts_entities_never_pass_for_current(service, visit, expect):
    page, held = visit(service), []
    page.fill("#text", TEXT)
    tagged = page.locator("#tagged")
    expect(tagged).to_contain_text("Lovelace")
    page.route("**/tag", lambda route: held.append(route))
    page.fill("#text", "He lived in Paris.")
    eventually(lambda: page.wait_for_timeout(20) or held)
    expect(page.locator("#result")).to_have_attribute("aria-busy", "true")
    tagged.locator("mark").first.press("Enter")
    held[0].continue_()
    expect(tagged).to_contain_text("Paris")
    expect(page.locator("#why")).to_be_hidden()

    page.route("**/tag", lambda route: route.abort())
    page.fill("#text", "She left Oslo.")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(tagged).to_be_hidden()
    page.unroute("**/tag")
    expect(tagged).to_contain_text("Oslo")
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize("width", [1200, 360])
def test_reasons_and_their_errors_come_where_the_reader_is(service, visit, expect, width):
    page = visit(service, width)
    page.fill("#text", f"{TEXT} " * 300)
    mark = page.locator("#tagged mark").nth(400)
    mark.evaluate("mark => mark.scrollIntoView({block: 'start'})")
    page.evaluate("scrollBy(0, -100)")
    place = mark.bounding_box()
    with page.expect_response("**/explain") as call:
        mark.click()
    assert len(call.value.json()["entities"]) == 1
    expect(page.locator("#reasons")).to_be_in_viewport()
    assert mark.bounding_box() == place
    page.get_by_role("button", name="Close").click()
    expect(mark).to_be_focused()
    assert mark.bounding_box() == place
    page.route("**/explain", lambda route: route.fulfill(status=429, json={"detail": "Too busy"}))
    mark.click()
    expect(page.get_by_text("Too busy")).to_be_in_viewport()


def test_a_broken_connection_with_label_studio_shows(tmp_path, visit, expect):
    with serving("--learn", tmp_path) as service:
        page = visit(service)
        expect(page.locator("#learned")).to_contain_text("Nothing yet")
        expect(page.locator("#studio .fault:visible")).to_have_count(0)
        for number in range(4):
            predicted(service, f"Task {number}")
        expect(page.get_by_text("no annotation arrives")).to_be_in_viewport()
        service.ask("/label-studio/predict", 422, tasks=[{"data": {}}])
        service.ask(WEBHOOK, 422, action="ANNOTATION_CREATED")
        expect(page.locator("#refused")).to_have_text("2 requests from Label Studio were refused.")
        expect(page.get_by_text("this event lacks")).to_be_in_viewport()
        expect(page.locator("#silent")).to_be_hidden()


def test_entities_within_entities(service, visit, expect):
    text = "The Bank of New York fell"
    spans = [(4, 20, "ORG"), (4, 8, "KIND"), (12, 20, "LOC"), (16, 20, "NAME"), (21, 25, "EVENT")]
    explained = {"confidence": 1, "score": 1, "contributions": []}
    entities = [
        {"start": start, "end": end, "label": label, "text": text[start:end]} | explained
        for start, end, label in spans
    ]
    page = visit(service)
    for path in ("**/tag", "**/explain"):
        page.route(path, lambda route: route.fulfill(json={"entities": entities}))
    page.fill("#text", text)
    expect(page.locator("#tagged")).to_have_text(
        "The BankKIND 100% of New YorkNAME 100%LOC 100%ORG 100% fellEVENT 100%"
    )
    page.locator("#tagged mark mark mark").press("Enter")
    expect(page.locator("#verdict")).to_contain_text("YorkNAME")


def test_it_shows_what_has_been_learned(tmp_path, visit, expect):
    with serving("--learn", tmp_path, token="s3cret") as service:
        page = visit(service, http_credentials={"username": "anyone", "password": "s3cret"})
        page.fill("#text", "She takes quinine daily.")
        expect(page.locator("#learned")).to_contain_text("Nothing yet")
        for number, drug in enumerate(["aspirin", "insulin", "codeine", "heparin", "lithium"]):
            service.ask(WEBHOOK, **annotated(number, f"She takes {drug} daily.", {drug: MARKUP}))
        [point] = eventually(lambda: service.learned()["held_out"])
        expect(page.locator("#f1")).to_contain_text(f"{100 * point['f1']:.1f}")
        expect(page.locator("#learned")).to_contain_text("5 documents")
        expect(page.locator("#types")).to_contain_text(f"{MARKUP}5")
        expect(page.locator("#curve")).to_be_visible()
        expect(page.locator("#tagged mark")).to_contain_text("quinine")


def test_a_page_of_another_site_cannot_call_it(service, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://localhost:{service.port}/health")  # another site than 127.0.0.1
        with page.expect_response("**/tag") as call:
            send = "url => { fetch(url, {method: 'POST', mode: 'no-cors', body: '{}'}) }"
            page.evaluate(send, f"{service.url}/tag")
        assert call.value.status == 403
