import pytest


@pytest.fixture(scope="session")
def service(model):
    """One for all the tests that change nothing in it."""
    from service import serving

    with serving(model) as running:
        yield running


@pytest.fixture
def visit(browser):
    """Open a service's page. The test fails if it calls any other address, or a script fails."""
    contexts, faults = [], []

    def visit(service, width=1200, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(service.url) or faults.append(r.url))
        page.goto(service.url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def expect():
    expect = pytest.importorskip("playwright.sync_api").expect
    expect.set_options(timeout=60_000)
    return expect
