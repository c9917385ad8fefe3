"""What a data set holds, at a glance."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.data.dataset import Dataset

RARE_BELOW = 5
# One letter often separates two shorter words, and longer names are not typed by hand.
_TYPO_LENGTHS = range(5, 60)
_CHANGED_LETTER_FROM = 8  # "beach" and "bench" are both words.


def summarise(data: Dataset) -> dict[str, Any]:
    """The result of ``tagsift inspect --json``."""
    per_row, per_tag = _sums(data.candidates, axis=1), _sums(data.candidates, axis=0)
    counts = dict(zip(data.label_names, per_tag.tolist(), strict=True))
    return {
        "rows": data.candidates.shape[0],
        "features": data.X.shape[1],
        "labels": data.candidates.shape[1],
        "label_names": data.label_names,
        "candidates_per_row": float(per_row.mean()),
        "truth_per_row": None if data.truth is None else float(_sums(data.truth, axis=1).mean()),
        "format": data.source.description if data.source else None,
        "sparse": sparse.issparse(data.X),
        "rows_without_tags": int(np.count_nonzero(per_row == 0)),
        "tag_counts": counts,
        "rare_tags": [name for name, count in counts.items() if count < RARE_BELOW],
        "similar_tags": similar_spellings(data.label_names),
        "notes": data.notes,
    }


def similar_spellings(names: list[str]) -> list[list[str]]:
    """Groups of names that differ only by case, accents, spacing, a plural or one slip.

    >>> similar_spellings(["billing", "Biling", "log-in", "login", "C", "C#", "class1", "class2"])
    [['billing', 'Biling'], ['log-in', 'login']]
    """
    sharing: dict[str, list[int]] = defaultdict(list)
    known = set(map(_plain, names))
    for index, name in enumerate(names):
        for key in _keys(name, known):
            sharing[key].append(index)
    groups = sorted({tuple(group) for group in sharing.values() if len(group) > 1}, key=len)
    seen: set[int] = set()
    largest = []
    for group in reversed(groups):
        if not seen.issuperset(group):
            largest.append(group)
            seen.update(group)
    return [[names[index] for index in group] for group in sorted(largest)]


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold())
    # A stop or a dash between digits matters: 2.50 is not 250.
    return re.sub(r"[\u0300-\u036f]|(?<![0-9])[\s_./'-]|[\s_./'-](?![0-9])", "", letters)


def _keys(name: str, known: set[str]) -> set[str]:
    """Two names share a key if a letter is added, left out, swapped or changed between them."""
    plain = _plain(name)
    keys = {plain, re.sub(r"(?<=[a-z]{3})s$", "", plain), re.sub(r"(?<=[a-z]{2})ies$", "y", plain)}
    if len(plain) in _TYPO_LENGTHS and plain.isalpha():
        # Names such as "section a" and "section b" differ at the end on purpose.
        places = range(1, len(plain) - (re.search(r"[\W_]\w$", name) is not None))
        shortened = {plain[:at] + plain[at + 1 :] for at in places}
        swapped = {plain[: at - 1] + plain[at] + plain[at - 1] + plain[at + 1 :] for at in places}
        keys |= swapped & known
        keys |= shortened if len(plain) >= _CHANGED_LETTER_FROM else shortened & known
    return keys


def _sums(tags: Matrix, axis: int) -> Array:
    return np.asarray(tags.sum(axis=axis, dtype=np.int64)).ravel()
