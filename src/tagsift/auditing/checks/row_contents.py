"""Telling a row by what it holds, so that a check follows it when the rows move."""

import hashlib
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from tagsift.data.dataset import Dataset


def content_digests(data: Dataset) -> list[str]:
    """For each row, a hash of its feature columns as they were read; never of its tags or id.

    Review stores hold these, so the same row must give the same digest in every release.
    """
    return [
        hashlib.blake2b(b"\0".join(parts), digest_size=8).hexdigest()
        for parts in zip(*_columns(data), strict=True)
    ]


def _columns(data: Dataset) -> list[Iterator[bytes]]:
    if data.records is None or not data.kinds:
        return [_features(data)]
    numbers = sorted(name for name, kind in data.kinds.items() if kind == "number")
    columns = [map(np.ndarray.tobytes, data.records[numbers].to_numpy("<f8"))]
    return columns + [_cells(data, name) for name in sorted(data.kinds.keys() - numbers)]


def _cells(data: Dataset, name: str) -> Iterator[bytes]:
    assert data.records is not None
    cells = data.records[name].tolist()
    if data.kinds[name] == "embedding":
        return (np.asarray(cell, "<f4").tobytes() for cell in cells)
    if data.kinds[name] == "image" and data.input_paths:
        # The data and its pictures may move together.
        folder = str(data.input_paths[0].absolute().parent)
        cells = [cell.removeprefix(folder) for cell in cells]
    return (str(cell).encode("utf-8", "replace") for cell in cells)


def _features(data: Dataset) -> Iterator[bytes]:
    if not sparse.issparse(data.X):
        return (row.astype("<f4").tobytes() for row in data.X)
    X = sparse.csr_array(data.X).sorted_indices()
    entries = np.rec.fromarrays([X.indices, X.data], formats=["<i8", "<f4"])
    return (row.tobytes() for row in np.split(entries.view(np.ndarray), X.indptr[1:-1]))
