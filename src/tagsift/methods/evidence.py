"""What a fit is told beside the candidates: verdicts, votes, texts and what the user knows."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift._labels import in_order
from tagsift.methods.checks import check_number
from tagsift.solvers.judge.scored import lines_of

_WORD = re.compile(r"[^\W_]+")
_STEM = 5  # letters, so that "tutorials" names "tutorial"


def check_knowledge(wrong_share: Any, max_true: Any) -> None:
    if wrong_share is not None:
        check_number(wrong_share, "wrong_share", low=0, high=1)
    if max_true is not None:
        check_number(max_true, "max_true", low=1, integer=True)


def read_verified(verified: Any, shape: tuple[int, int], names: list[str]) -> Matrix | None:
    """+1, -1 and 0 in the shape of the candidates."""
    if verified is None:
        return None
    verified = _matrix(verified, "verified", shape, names)
    _refuse(verified, "verified", lambda v: ~np.isin(v, (-1, 0, 1)), "+1, -1 or 0 (unreviewed)")
    return verified.astype(np.int8)


def read_votes(
    votes: Any, voters: Any, candidates: Matrix, names: list[str]
) -> tuple[Matrix | None, Array | None]:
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
    return votes, np.maximum(voters, 1)[:, None]


def find_names(texts: Any, candidates: Matrix, names: Sequence[str]) -> Matrix | None:
    """For each candidate, the share of the words of its name that its row's text has."""
    if texts is None:
        return None
    if isinstance(texts, str) or len(texts) != candidates.shape[0]:
        raise InputError(f"texts must hold one string for each of the {candidates.shape[0]} rows.")
    rows, tags = lines_of(candidates)
    stems = {tag: _stems(names[tag]) for tag in np.unique(tags).tolist()}
    spaced = [_spaced(text) if isinstance(text, str) else "" for text in texts]
    found = [
        sum(stem in spaced[row] for stem in stems[tag]) / max(len(stems[tag]), 1)
        for row, tag in zip(rows.tolist(), tags.tolist(), strict=True)
    ]
    return sparse.csr_array((found, (rows, tags)), candidates.shape, dtype=np.float32)


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _stems(name: str) -> list[str]:
    """What to look for in a spaced text. A tag that is only a number is a code, not a word."""
    words = [] if name.isdigit() else _spaced(name).split()
    return [_stem(word) for word in [word for word in words if len(word) > 3] or words]


def _stem(word: str) -> str:
    if word >= "\u0e00":  # from Thai on, most scripts put no space between words
        return word
    return f" {word[:_STEM]}" if len(word) > 3 else f" {word} "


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
