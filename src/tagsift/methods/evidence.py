"""Checks of what a fit is told beside the candidates: verdicts and votes."""

from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift._labels import in_order


def read_verified(verified: Any, shape: tuple[int, int], names: list[str]) -> Matrix | None:
    """+1, -1 and 0 in the shape of the candidates."""
    if verified is None:
        return None
    verified = _matrix(verified, "verified", shape, names)
    _refuse(verified, "verified", lambda v: ~np.isin(v, (-1, 0, 1)), "+1, -1 or 0 (unreviewed)")
    return verified.astype(np.int8)


def read_votes(
    votes: Any, voters: Any, shape: tuple[int, int], names: list[str]
) -> tuple[Matrix | None, Array | None]:
    """Vote counts, and each row's number of labellers, which defaults to its highest count."""
    if votes is None:
        if voters is not None:
            raise InputError("voters was given without votes. Give both, or neither.")
        return None, None
    votes = _matrix(votes, "votes", shape, names)
    _refuse(votes, "votes", _is_no_count, "a count")
    most = dense(votes.max(axis=1)).ravel()
    voters = most if voters is None else np.asarray(voters)
    if voters.shape != most.shape:
        raise InputError(
            f"voters has shape {voters.shape}; it needs one count a row: {most.shape}."
        )
    if voters.dtype.kind not in "biuf" or _is_no_count(voters).any():
        raise InputError("voters must hold one whole number a row: how many labellers saw it.")
    if not (voters >= most).all():
        raise InputError(f"Row {(voters >= most).argmin()} (from 0) has more votes than voters.")
    return votes, voters


def _is_no_count(values: Array) -> Array:
    return ~np.isfinite(values) | (values < 0) | (values != np.round(values))


def _matrix(values: Any, what: str, shape: tuple[int, int], names: list[str]) -> Matrix:
    values = in_order(values, names, f"The values of {what}")
    matrix = sparse.csr_array(values) if sparse.issparse(values) else np.asarray(values)
    if matrix.shape != shape or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{what} must be numbers in the shape of the candidates, {shape}, "
            f"not {matrix.dtype} of shape {matrix.shape}."
        )
    return matrix


def _refuse(matrix: Matrix, what: str, is_wrong: Any, wanted: str) -> None:
    cells = sparse.coo_array(matrix)
    wrong = is_wrong(cells.data)
    if wrong.any():
        at = wrong.argmax()
        raise InputError(
            f"{what} holds {cells.data[at]:g} at row {cells.row[at]}, column {cells.col[at]} "
            f"(from 0); each value must be {wanted}."
        )
