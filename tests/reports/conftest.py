import pytest


@pytest.fixture
def open_page(browser, tmp_path):
    """Open HTML, given in pieces. The test fails if the page loads anything or a script fails."""
    context = browser.new_context(offline=True)
    path = tmp_path / "page.html"
    faults = []

    def on_request(request):
        if request.url != path.as_uri():
            faults.append(request.url)

    def open_page(pieces, width=1200):
        path.write_bytes("".join(pieces).encode())
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", on_request)
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults
