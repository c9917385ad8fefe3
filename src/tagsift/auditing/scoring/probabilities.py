"""The probabilities of the user's own model, matched to rows by id and to tags by name."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.auditing.parts.merging import Merging
from tagsift.auditing.spellings import Spellings
from tagsift.data.dataset import Dataset
from tagsift.data.messages import naming_damage, quoted
from tagsift.data.tables import read_cells

# A softmax in single precision can end just past 0 or 1.
_ROUNDING = 1e-6


def read_probabilities(source: Any, data: Dataset, merging: Merging) -> Matrix:
    """A matrix shaped like the candidates, from a table, or from an array in their order."""
    where = str(source) if isinstance(source, str | PathLike) else "probabilities"
    if isinstance(source, str | PathLike):
        source = _open(Path(source))
    if isinstance(source, pd.DataFrame):
        matrix: Matrix = _from_table(source, data, where)
    else:
        matrix = _from_array(source, data, where)
    _check_values(matrix, data, where)
    if not merging.remains.all():
        matrix = merging.added_up(matrix)
    return matrix.minimum(1) if sparse.issparse(matrix) else matrix.clip(0, 1)


def _open(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check its name and folder.")
    if path.suffix.lower() != ".npy":
        return read_cells(path)
    with naming_damage(str(path), "NumPy"):
        return np.load(path)


def _from_array(array: Any, data: Dataset, where: str) -> Matrix:
    try:
        matrix = sparse.csr_array(array) if sparse.issparse(array) else np.asarray(array, float)
    except (TypeError, ValueError):
        raise InputError(f"{where} must be a table or a matrix of numbers.") from None
    if matrix.shape != data.candidates.shape:
        raise InputError(
            f"{where} has the shape {matrix.shape}, but the data has {data.candidates.shape} rows "
            "and tags. Give a table with a column 'id' and a column for each tag."
        )
    return matrix


def _from_table(table: pd.DataFrame, data: Dataset, where: str) -> Array:
    titles = [str(title) for title in table.columns]
    # A column of predictions is renamed so if its tag is called id, row or tags.
    own = {title.removesuffix(" (score)"): at for at, title in enumerate(titles)}
    columns, names = Spellings(list(own)), data.label_names
    found = [columns.find(name) for name in names]
    is_used = np.asarray(data.candidates.sum(axis=0)) > 0
    if absent := [names[tag] for tag in np.flatnonzero(is_used) if len(found[tag]) != 1]:
        raise InputError(
            f"{where} has no column for {len(absent):,} of the tags: {quoted(absent)}. "
            f"Its columns are {quoted(titles)}. Name a column after each tag."
        )
    lines, indices = _line_of_each_row(table, titles, data, where), list(own.values())
    matrix = np.zeros(data.candidates.shape)
    for tag, matches in enumerate(found):
        if len(matches) == 1:
            cells = table.iloc[lines, indices[matches[0]]]
            if not pd.api.types.is_numeric_dtype(cells):
                cells = cells.astype(str).str.replace(",", ".")
            matrix[:, tag] = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    return matrix


def _line_of_each_row(table: pd.DataFrame, titles: list[str], data: Dataset, where: str) -> Array:
    if columns := Spellings(titles).find("id"):
        ids = table.iloc[:, columns[0]]
    elif table.index.name == "id":
        ids = table.index
    else:
        raise InputError(
            f"{where} has no column 'id'. Add one with each row's id, or with its number from 1 "
            "if the data has no ids."
        )
    spellings = Spellings([str(id) for id in ids])
    lines = [spellings.find(id) for id in data.ids]
    if absent := [id for id, found in zip(data.ids, lines, strict=True) if not found]:
        raise InputError(
            f"{where} has no line for {len(absent):,} of the {len(lines):,} ids: {quoted(absent)}. "
            "Every row needs its probabilities."
        )
    firsts = pd.Index([found[0] for found in lines])
    repeats = firsts.duplicated() | np.array([len(found) > 1 for found in lines])
    if repeats.any():
        repeated = list(dict.fromkeys(np.array(data.ids, dtype=object)[repeats]))
        raise InputError(
            f"{where} cannot be matched to the data, since ids repeat: {quoted(repeated)}. "
            "Give each row an id of its own, and one line."
        )
    return firsts.to_numpy()


def _check_values(matrix: Matrix, data: Dataset, where: str) -> None:
    values = matrix.data if sparse.issparse(matrix) else matrix.ravel()
    bad = np.flatnonzero(~(np.abs(values - 0.5) <= 0.5 + _ROUNDING))
    if not len(bad):
        return
    if sparse.issparse(matrix):
        row, tag = (axis[bad[0]] for axis in matrix.tocoo().coords)
    else:
        row, tag = divmod(bad[0], matrix.shape[1])
    value = "no number" if np.isnan(values[bad[0]]) else f"{values[bad[0]]:g}"
    raise InputError(
        f"{where} has {value} for the id {data.ids[row]!r} and the tag {data.label_names[tag]!r} "
        f"({len(bad):,} such in all). Probabilities run from 0 to 1: put logits through a sigmoid, "
        "and divide percentages by 100."
    )
