"""What a fit is told beside the candidates: verdicts, votes, texts and what the user knows."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, MatrixLike, dense, has_no_entries
from tagsift._errors import InputError
from tagsift._labels import in_order
from tagsift.data.dataset import Dataset
from tagsift.evidence import RowFacts
from tagsift.judge import Knowledge
from tagsift.methods.checks import check_number
from tagsift.methods.fitting import texts_of
from tagsift.methods.labellers import read_annotations


def check_knowledge(knowledge: Knowledge) -> None:
    if knowledge.wrong_share is not None:
        check_number(knowledge.wrong_share, "wrong_share", low=0, high=1)
    if knowledge.max_true is not None:
        check_number(knowledge.max_true, "max_true", low=1, integer=True)


def facts_of(data: Dataset, labellers: list[str]) -> RowFacts:
    """What a data set knows of its rows. Only the `labellers` are told apart."""
    names, votes, panels = data.label_names, None, None
    if data.annotations is not None:
        _, votes, panels = read_annotations(data.annotations, data.candidates, names, labellers)
    elif data.votes is not None and not labellers:
        votes, panels = read_votes(data.votes, data.voters, data.candidates, names)
    return RowFacts(names, blank_rows(data), texts_of(data), votes, panels)


def blank_rows(data: Dataset) -> Array:
    """Whether each row has nothing to go on, or lacks the picture that it names."""
    is_blank = has_no_entries(data.X)
    if data.featuriser is not None and data.records is not None:
        is_blank |= data.featuriser.says_nothing(data.records, data.X)
        is_blank |= data.featuriser.unreadable_rows(data.records)
    return is_blank


def check_texts(texts: Sequence[str] | None, n_rows: int) -> None:
    if texts is not None and (isinstance(texts, str) or len(texts) != n_rows):
        raise InputError(f"texts must hold one string for each of the {n_rows} rows.")


def read_verified(verified: MatrixLike, shape: tuple[int, int], names: list[str]) -> Matrix:
    """+1, -1 and 0 in the `shape` of the candidates."""
    matrix = _matrix(verified, "verified", shape, names)
    _refuse(matrix, "verified", lambda v: ~np.isin(v, (-1, 0, 1)), "+1, -1 or 0 (unreviewed)")
    return matrix.astype(np.int8)


def read_votes(
    votes: MatrixLike | None, voters: MatrixLike | None, candidates: Matrix, names: list[str]
) -> tuple[sparse.csr_array | None, sparse.csr_array | None]:
    """Counts of votes, and one column of labellers a row, by default its highest count."""
    if votes is None:
        if voters is not None:
            raise InputError("voters was given without votes. Give both, or neither.")
        return None, None
    votes = _matrix(votes, "votes", candidates.shape, names)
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
    # Somebody gave each candidate, even where no vote for it is on record.
    votes = sparse.csr_array(votes, dtype=float).maximum(sparse.csr_array(candidates))
    return votes, sparse.csr_array(np.maximum(voters, 1)[:, None])


def _is_no_count(values: Array) -> Array:
    return ~np.isfinite(values) | (values < 0) | (values != np.round(values))


def _matrix(values: MatrixLike, what: str, shape: tuple[int, int], names: list[str]) -> Matrix:
    values = in_order(values, names, f"The values of {what}")
    matrix = sparse.csr_array(values) if sparse.issparse(values) else np.asarray(values)
    if matrix.shape != shape or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{what} must be numbers in the shape of the candidates, {shape}, "
            f"not {matrix.dtype} of shape {matrix.shape}."
        )
    return matrix


def _refuse(matrix: Matrix, what: str, is_wrong: Callable[[Array], Array], wanted: str) -> None:
    cells = sparse.coo_array(matrix)
    wrong = is_wrong(cells.data)
    if wrong.any():
        at = wrong.argmax()
        raise InputError(
            f"{what} holds {cells.data[at]:g} at row {cells.row[at]}, column {cells.col[at]} "
            f"(from 0); each value must be {wanted}."
        )
