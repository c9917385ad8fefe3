"""The table of predicted tags, and its file."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from tagsift._arrays import Array, dense
from tagsift._errors import InputError
from tagsift._files import refuse_overwriting, staged_folder
from tagsift._progress import track
from tagsift.auditing.source import DataSource, Part, own_folder
from tagsift.auditing.tagging.quality import batches
from tagsift.auditing.wording import tags_as_text
from tagsift.auditing.writing.csv_files import write_table
from tagsift.data.dataset import Dataset

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl", ".ndjson")
_FIXED_COLUMNS = ("row", "id", "tags")
_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384


def prediction_table(
    model: Any,
    data: Dataset,
    *,
    top_k: int | None = None,
    threshold: float | None = None,
    scores: bool = False,
) -> pd.DataFrame:
    """One line a row: ``row``, ``id`` and ``tags``, a list with the likeliest tag first.

    The method chooses the tags, unless `top_k` or `threshold` does; with both, a tag must pass
    both. `scores` adds a column for each tag: probabilities, where the model has them.
    """
    check_threshold(model, threshold)
    names = np.array(model.label_names_, dtype=object)
    tags: list[list[str]] = []
    all_scores = np.empty((data.X.shape[0] if scores else 0, len(names)))
    if (top_k or threshold is None) and not scores and hasattr(model, "predict_top_k"):
        best = model.predict_top_k(data.X, top_k)
        for row in (slice(*ends) for ends in pairwise(best.indptr)):
            passed = best.data[row] >= (threshold or 0)
            tags.append(_ranked(names, best.indices[row][passed], best.data[row][passed]))
    else:
        for rows in track(list(batches(data.X.shape[0], len(names))), "Predicting"):
            batch_scores = getattr(model, "predict_proba", model.decision_function)(data.X[rows])
            if threshold is None and not top_k:
                chosen = dense(model.predict(data.X[rows]))
            else:
                chosen = batch_scores >= (-np.inf if threshold is None else threshold)
            for row_scores, labels in zip(batch_scores, map(np.flatnonzero, chosen), strict=True):
                tags.append(_ranked(names, labels, row_scores[labels], top_k))
            if scores:
                all_scores[rows] = batch_scores
    table = pd.DataFrame({"row": data.row_numbers, "id": data.ids, "tags": tags})
    if not scores:
        return table
    return table.join(pd.DataFrame(all_scores, columns=_score_columns(model.label_names_)))


def count_tags(table: pd.DataFrame) -> Array:
    """The rows, their tags, and the rows with none."""
    lengths = table["tags"].map(len)
    return np.array([len(table), lengths.sum(), (lengths == 0).sum()])


def check_threshold(model: Any, threshold: float | None) -> None:
    """Refuse a threshold that no score, or every score, would pass."""
    if threshold is not None and hasattr(model, "predict_proba") and not 0 <= threshold <= 1:
        raise InputError(f"--threshold {threshold:g}: give a probability, from 0 to 1.")
    if not np.isfinite(threshold or 0):
        raise InputError(f"--threshold {threshold}: give a finite number.")


def write_predictions(table: pd.DataFrame, path: Path, label_names: Sequence[str]) -> None:
    """Write Parquet, JSON, JSONL, Excel or TSV if the suffix says so, and otherwise CSV."""
    match path.suffix.lower():
        case ".parquet":
            columns = {name: pa.array(table[name]) for name in table.columns}
            # Stated, because it cannot be inferred when no row has a tag.
            columns["tags"] = pa.array(table["tags"].tolist(), pa.list_(pa.string()))
            parquet.write_table(pa.table(columns), path)
        case ".json" | ".jsonl" | ".ndjson" as suffix:
            table.to_json(path, orient="records", lines=suffix != ".json", force_ascii=False)
        case ".xlsx":
            _write_excel(table.assign(tags=tags_as_text(table["tags"], label_names)), path)
        case suffix:
            table = table.assign(tags=tags_as_text(table["tags"], label_names))
            write_table(table, path, "\t" if suffix == ".tsv" else ",", ".6g")


def predict_folder(
    parts: DataSource, model: Any, out: Path, inputs: list[Path], **choice: Any
) -> Array:
    """Replace the folder `out`, whose suffix names the parts' format. Return `count_tags`."""
    inputs = [*inputs, *parts.input_paths]
    refuse_overwriting(out, inputs)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, and --scheduler writes a folder. Choose another --out.")
    for entry in out.glob("*"):
        if not (entry.is_file() and re.fullmatch(r"part-\d{5,}\.\w+|\.DS_Store", entry.name)):
            raise InputError(f"{entry} is no prediction, and would be lost. Choose another --out.")
    suffix, out = out.suffix if out.suffix.lower() in _SUFFIXES else ".csv", out.resolve()
    with (
        staged_folder(out.parent, inputs) as stage,
        TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as scratch,
    ):
        (stage / out.name).mkdir()
        paths = [(stage / name).with_suffix(suffix) for name in parts.table_files(out.name)]
        predict = partial(_predict_part, model, choice, Path(scratch))
        return parts.parts.map(predict, parts.parts.beside(paths)).sum("Predicting")


def _predict_part(model: Any, choice: Any, scratch: Path, part: Part, path: Path) -> Array:
    aside, table = own_folder(scratch) / path.name, prediction_table(model, part.read(), **choice)
    write_predictions(table, aside, model.label_names_)
    aside.replace(path)
    return count_tags(table)


def _ranked(names: Array, labels: Array, scores: Array, most: int | None = None) -> list[str]:
    return names[labels[np.argsort(-scores, kind="stable")[:most]]].tolist()


def _score_columns(label_names: Sequence[str]) -> list[str]:
    """Each tag's name, followed by " (score)" if a column has that name already."""
    taken = {*_FIXED_COLUMNS, *label_names}
    columns: dict[str, None] = {}
    for name in label_names:
        if name.casefold() in _FIXED_COLUMNS or name in columns:
            name += " (score)"
            while name in taken:
                name += " (score)"
            taken.add(name)
        columns[name] = None
    return list(columns)


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell

    if len(table) > _EXCEL_ROWS or len(table.columns) > _EXCEL_COLUMNS:
        raise InputError(f"{path.name}: the table is too large for Excel. Write .csv or .parquet.")
    if ILLEGAL_CHARACTERS_RE.search("".join([*table.columns, *table["id"]])):
        raise InputError(
            f"{path.name}: an id or a tag has a control character, which Excel cannot hold. "
            "Write .csv or .parquet."
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("predictions")

    def text_cell(text: str) -> Cell:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # even if it starts with "="
        return cell

    for line in [table.columns, *table.itertuples(index=False, name=None)]:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in line])
    workbook.save(path)
