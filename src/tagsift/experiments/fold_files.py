"""A user's own folds, from a file."""

from pathlib import Path

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.dataset import Dataset
from tagsift.data.tables import read_cells
from tagsift.experiments.protocol import assign_folds


def read_folds(path: Path, data: Dataset) -> Array:
    """Each row's fold, from a table's column ``fold``: by ``id`` if it has one, else in order."""
    table = read_cells(path).rename(columns=lambda name: str(name).strip().lower())
    if "fold" not in table or not table.columns.is_unique:
        raise InputError(
            f"{path} needs one column headed 'fold', with a line for each row of the data. "
            "A column 'id' may say which row a line is about."
        )
    folds = table["fold"]
    if "id" in table:
        folds.index = table["id"].astype(str).str.strip()
        if (repeated := folds.index[folds.index.duplicated()]).size:
            raise InputError(f"{path} has the id {repeated[0]!r} twice. Give each row one fold.")
        if absent := [name for name in data.ids if name not in folds.index]:
            raise InputError(f"{path} has no line for the id {absent[0]!r}. Give each row one.")
        folds = folds[data.ids]
    elif len(folds) != len(data.ids):
        raise InputError(
            f"{path} has {len(folds):,} lines, and the data has {len(data.ids):,} rows with tags. "
            "Give one line for each, or add a column 'id'."
        )
    try:
        return assign_folds(len(folds), np.asarray(folds), seed=None)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
