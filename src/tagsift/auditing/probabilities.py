"""The probabilities of the user's own model, matched to rows by id and to tags by name."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._parts import Parts
from tagsift.auditing.settings import Probabilities
from tagsift.auditing.source import DataSource, Part
from tagsift.data.messages import naming_damage, no_such_file, quoted
from tagsift.data.spellings import Spellings
from tagsift.data.tables import read_cells

# A softmax in single precision can end just past 0 or 1.
_ROUNDING = 1e-6


def read_probabilities(given: Probabilities, source: DataSource) -> Parts[Matrix]:
    """For each part, a matrix shaped like its candidates, from a table or an ordered array."""
    of_parts = list(source.parts.map(_ids_and_uses).collect("Reading the ids"))
    ids, names = [id for own, _ in of_parts for id in own], source.tag_names
    where = str(given) if isinstance(given, str | PathLike) else "probabilities"
    with naming_damage(where, "a table or a matrix of numbers"):
        if isinstance(given, str | PathLike):
            if not (path := Path(given)).is_file():
                raise no_such_file(path)
            given = np.load(path) if path.suffix.lower() == ".npy" else read_cells(path)
        if isinstance(given, pd.DataFrame):
            used = np.flatnonzero(sum(uses for _, uses in of_parts))
            given = _from_table(given, ids, names, used, where)
        matrix = sparse.csr_array(given) if sparse.issparse(given) else np.asarray(given, float)
    _check(matrix, ids, names, where)
    matrix, ends = source.merges.apply_to(matrix, names), np.cumsum(source.lengths).tolist()
    return source.parts.beside(matrix[a:b] for a, b in zip([0, *ends], ends, strict=False))


def _ids_and_uses(part: Part) -> tuple[list[str], Array]:
    return part.data.ids, part.data.candidates.sum(axis=0)


def _check(matrix: Matrix, ids: list[str], names: list[str], where: str) -> None:
    if matrix.shape != (shape := (len(ids), len(names))):
        raise InputError(
            f"{where} has the shape {matrix.shape}, but the data has {shape} rows and tags. Give "
            "a table with a column 'id' and a column for each tag."
        )
    rows, tags = ((matrix < -_ROUNDING) + (matrix > 1 + _ROUNDING) + (matrix != matrix)).nonzero()
    if len(rows):
        value = matrix[rows[0], tags[0]]
        raise InputError(
            f"{where} has {'no number' if np.isnan(value) else format(value, 'g')} for the id "
            f"{ids[rows[0]]!r} and the tag {names[tags[0]]!r} ({len(rows):,} such "
            "in all). Probabilities run from 0 to 1: put logits through a sigmoid, and divide "
            "percentages by 100."
        )


def _from_table(
    table: pd.DataFrame, ids: list[str], names: list[str], used: Array, where: str
) -> Array:
    table = table.reset_index() if table.index.name == "id" and "id" not in table else table
    titles = list(map(str, table.columns))
    if not (id_columns := Spellings(titles).find("id")):
        raise InputError(
            f"{where} has no column 'id'. Add one with each row's id, or with its number from 1 "
            "if the data has no ids."
        )
    # A column of predictions is renamed so if its tag is called id, row or tags.
    columns = Spellings([title.removesuffix(" (score)") for title in titles])
    found = {tag: columns.find(names[tag]) for tag in used}
    if absent := [names[tag] for tag in used if not found[tag]]:
        raise InputError(
            f"{where} has no column for {len(absent):,} of the tags: {quoted(absent)}. "
            f"Its columns are {quoted(titles)}. Name a column after each tag."
        )
    lines = _line_of_each_row(list(map(str, table.iloc[:, id_columns[0]])), ids, where)
    matrix = np.zeros((len(ids), len(names)))
    for tag, matches in found.items():
        cells = table.iloc[lines, matches[-1]]
        if not pd.api.types.is_numeric_dtype(cells):
            cells = pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce")
        matrix[:, tag] = cells.to_numpy(float, na_value=np.nan)
    return matrix


def _line_of_each_row(cells: list[str], ids: list[str], where: str) -> list[int]:
    lines = pd.Series(map(Spellings(cells).find, ids), ids)
    if absent := list(lines.index[lines.map(len) == 0]):
        raise InputError(
            f"{where} has no line for {len(absent):,} of the {len(ids):,} ids: {quoted(absent)}. "
            "Every row needs its probabilities."
        )
    if repeated := list(lines.index[lines.map(min).duplicated() | (lines.map(len) > 1)].unique()):
        raise InputError(
            f"{where} cannot be matched to the data, since ids repeat: {quoted(repeated)}. "
            "Give each row an id of its own, and one line."
        )
    return lines.map(min).tolist()
