import os
from pathlib import Path

import pytest
from hypothesis import settings
from support.browser import browser, visit  # noqa: F401
from support.serving import server  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-surface", action="store_true", help="rewrite tests/surface.txt from the source")
    parser.addoption("--update-hashes", action="store_true", help="rewrite tests/hashes.txt from fresh matches")


@pytest.fixture(scope="session", autouse=True)
def _pages_stay_out_of_the_home_folder(tmp_path_factory):
    os.environ["FIELDCRAFT_PAGES"] = str(tmp_path_factory.mktemp("pages"))


@pytest.fixture(scope="session")
def data():
    """The folder of public maps with known answers, which is not part of the project."""
    folder = os.environ.get("FIELDCRAFT_TEST_DATA")
    if not folder:
        pytest.skip("FIELDCRAFT_TEST_DATA is not set")
    return Path(folder)
