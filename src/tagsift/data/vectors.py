"""The user's own vectors, which take the place of a file's features."""

from pathlib import Path

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data.messages import naming_damage
from tagsift.data.options import ReadOptions


def read_vectors(
    options: ReadOptions, row_numbers: Array, n_file_rows: int, notes: list[str]
) -> Matrix:
    """``--features``, with a vector for each of the file's rows or for each that is labelled."""
    given, n_rows = options.features, len(row_numbers)
    if given is False:
        return np.empty((n_rows, 0))
    where = f"--features {given}" if isinstance(given, Path) else "features"
    X = _load(given, where) if isinstance(given, Path) else given
    X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    if X.ndim != 2 or not X.shape[1] or X.dtype.kind not in "biuf":
        raise InputError(
            f"{where} holds an array of shape {X.shape} and type {X.dtype}. "
            "Give a matrix of numbers, with one row for each row of the data."
        )
    if X.shape[0] not in (n_rows, n_file_rows):
        remedy = "Transpose it" if X.shape[1] == n_rows else "Give one for each row, in row order"
        raise InputError(
            f"{where} has {X.shape[0]:,} vectors, and the data has {n_rows:,} rows. {remedy}."
        )
    X = X if X.shape[0] == n_rows else X[row_numbers - 1]
    X = X.astype(np.result_type(X.dtype, np.float32), copy=False)
    if len(unusable := np.flatnonzero(~np.isfinite(X.sum(axis=1, dtype=float)))):
        raise InputError(
            f"{where}: the vector of row {row_numbers[unusable[0]]} holds NaN or infinity. "
            "Compute it again, or fill it with zeros."
        )
    if options.trained and X.shape[1] != options.trained.n_features:
        raise InputError(
            f"{where} has {X.shape[1]:,} numbers a row, and the model takes "
            f"{options.trained.n_features:,}. Make the vectors as for training."
        )
    notes.append(f"Features: your own {X.shape[1]:,} numbers a row, and no column (--features).")
    return X


def _load(path: Path, where: str) -> Array:
    if not path.is_file():
        raise InputError(f"{where}: there is no such file. Check its name and folder.")
    with naming_damage(where, "an array of numbers from numpy.save"):
        # Mapped first, so that a false shape in its header costs no memory.
        return np.array(np.lib.format.open_memmap(path, mode="r"))
