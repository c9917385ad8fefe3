import pytest

from tests.review.serving import Client, opened, serving


@pytest.fixture
def session(tmp_path):
    with opened(tmp_path) as session:
        yield session


@pytest.fixture
def address(session):
    with serving(session) as address:
        yield address


@pytest.fixture
def ann(address):
    return Client(address)
