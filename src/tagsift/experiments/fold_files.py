"""A user's own folds, from a file."""

from pathlib import Path

import pandas as pd

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.dataset import Dataset
from tagsift.data.tables import read_cells
from tagsift.experiments.protocol import number_folds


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
        ids = pd.Index(table["id"])
        if (repeated := ids[ids.duplicated()]).size:
            raise InputError(f"{path} has the id {repeated[0]!r} twice. Give each row one fold.")
        if absent := [name for name in data.ids if name not in ids]:
            raise InputError(f"{path} has no line for the id {absent[0]!r}. Give each row one.")
        folds = folds.iloc[ids.get_indexer(data.ids)]
    elif len(folds) != len(data.ids):
        raise InputError(
            f"{path} has {len(folds):,} lines, and the data has {len(data.ids):,} rows with tags. "
            "Give one line for each, or add a column 'id'."
        )
    try:
        return number_folds(folds, "Line")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
