"""What every reader does with tags, whatever the format."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.data.messages import quoted

_MOST_DENSE_CELLS = 50_000_000
# What comes along when a word is copied from a web page.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


@lru_cache(maxsize=2**16)
def tag_key(tag: str) -> str:
    """What two spellings of one tag have in common: all but case, spacing and Unicode form."""
    visible = _INVISIBLE.sub("", tag) or tag
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def find_tags(names: Sequence[str], among: Sequence[str]) -> list[int]:
    """Each name's index, or -1. An exact match comes before one in another case or spacing."""
    exact = {name: at for at, name in enumerate(among)}
    alike = {tag_key(name): at for at, name in enumerate(among)}
    return [exact.get(name, alike.get(tag_key(name), -1)) for name in names]


class UnknownTagsNote(str):
    """The note that names the tags of a file that a model does not know."""


def indices_in_model(
    names: list[str], wanted: list[str], notes: list[str], is_ordered: bool
) -> list[int]:
    """Each tag's index among a model's `wanted` tags. An unseen one has -1, and gets a note.

    Where the file `is_ordered`, and it or the model has only numbers for names, places count.
    """
    is_numbered = any(all(map(str.isdecimal, side)) for side in (names, wanted))
    if is_ordered and is_numbered and len(names) == len(wanted) and {*names}.isdisjoint(wanted):
        return list(range(len(names)))
    indices = find_tags(names, wanted)
    if unseen := [name for name, at in zip(names, indices, strict=True) if at < 0]:
        note = f"Tags that the model was not trained with are left out: {quoted(unseen, 20)}."
        notes.append(UnknownTagsNote(note))
    return indices


def count_matrix(
    rows: Array, tags: Array, shape: tuple[int, int], counts: Array | int = 1
) -> sparse.csr_array:
    """A CSR array of how often each row has each tag. A row or a tag of -1 does not count."""
    used = (rows >= 0) & (tags >= 0)
    cells = rows[used].astype(np.int32), tags[used].astype(np.int32)
    return sparse.csr_array((np.broadcast_to(counts, len(rows))[used], cells), shape, np.int32)


def widened(matrix: Matrix, n_tags: int) -> Matrix:
    """`matrix` with empty columns added, up to `n_tags`."""
    if (n_more := n_tags - matrix.shape[1]) == 0:
        return matrix
    empty = sparse.csr_array((matrix.shape[0], n_more), dtype=matrix.dtype)
    wider = sparse.hstack([sparse.csr_array(matrix), empty], format="csr")
    return wider if sparse.issparse(matrix) else compact(wider)


def compact(matrix: sparse.csr_array) -> Matrix:
    """A CSR array as a dense one, unless that would be large."""
    return matrix if matrix.shape[0] * matrix.shape[1] > _MOST_DENSE_CELLS else matrix.toarray()


def changed_rows(candidates: Matrix, kept: Matrix) -> dict[int, tuple[set[int], set[int]]]:
    """For each row whose tags change, the tags that it had and those that it keeps."""
    old, new = sparse.csr_array(candidates != 0), sparse.csr_array(kept != 0)
    # `kept` may end in tags that the file never had.
    old.resize(old.shape[0], max(old.shape[1], new.shape[1]))

    def tags(matrix: sparse.csr_array, row: int) -> set[int]:
        return set(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].tolist())

    rows = np.flatnonzero(np.diff((old != new).indptr)).tolist()
    return {row: (tags(old, row), tags(new, row)) for row in rows}
