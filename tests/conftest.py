import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
