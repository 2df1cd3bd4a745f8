"""Fixtures for the end-to-end tests. `./check` sets the variables that tools.py reads."""

import pytest
from tools import SHARED


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference dumps in ../shared")
    return SHARED
