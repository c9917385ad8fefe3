"""The formats in which researchers share multi-label data."""

from pathlib import Path

from tagsift.data.dataset import Dataset
from tagsift.data.options import ReadOptions


def read_benchmark(path: Path, options: ReadOptions) -> Dataset | None:
    """Read `path` if it is in a benchmark format; None means that it is a table."""
    return None
