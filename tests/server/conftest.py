import pytest

import kerasmt
from tests.server.helpers import Echo, running


@pytest.fixture(scope="session")
def en_fr():
    return kerasmt.runtime.load("general_en_fr")


@pytest.fixture(scope="session")
def fr_en():
    return kerasmt.runtime.load("general_fr_en")


@pytest.fixture(scope="module")
def server(en_fr, fr_en):
    with running(en_fr, fr_en) as client:
        yield client


@pytest.fixture
def echo(en_fr):
    return Echo(en_fr)


@pytest.fixture
def echo_server(echo):
    with running(echo) as client:
        yield client
        echo.go.set()
