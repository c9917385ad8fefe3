"""What a data set holds, at a glance."""

from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift.data.dataset import Dataset
from tagsift.data.similar_spellings import similar_spellings

RARE_BELOW = 5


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
        "similar_tags": _similar_tags(counts),
        "notes": data.notes,
    }


def _similar_tags(counts: dict[str, int]) -> list[list[str]]:
    """Groups of names that may be spellings of one tag."""
    groups: dict[str, list[str]] = {}
    for tag, into, _ in similar_spellings(counts, times_rarer=1):
        groups.setdefault(into, [into]).extend(groups.pop(tag, [tag]))
    place = {tag: at for at, tag in enumerate(counts)}
    return [sorted(group, key=place.__getitem__) for group in groups.values()]


def _sums(tags: Matrix, axis: int) -> Array:
    return np.asarray(tags.sum(axis=axis, dtype=np.int64)).ravel()
