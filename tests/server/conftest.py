import pytest


@pytest.fixture(scope="session")
def service(model):
    """One for all the tests that change nothing in it."""
    from service import serving

    with serving(model) as running:
        yield running
