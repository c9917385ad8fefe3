import pytest

from tagsift._cluster import connect


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes on loopback. While it is up, it is Dask's default scheduler."""
    pytest.importorskip("distributed")
    with connect("local", 2) as client:
        yield client
