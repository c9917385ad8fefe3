import pytest

from tests.auditing.examples import example_table


@pytest.fixture
def table(tmp_path):
    """The path of a small over-tagged CSV file."""
    path = tmp_path / "items.csv"
    example_table().to_csv(path, index=False)
    return path
