"""The table of predicted tags, and its file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from scipy import sparse
from sklearn.utils import gen_batches

from tagsift._arrays import Array, Matrix, dense, entries_at, entries_where, stack
from tagsift._errors import InputError
from tagsift._files import refuse_overwriting, staged_file, staged_folder
from tagsift._progress import track
from tagsift._sums import AddsUp
from tagsift.auditing.source import DataSource, Part, own_folder
from tagsift.auditing.wording import tags_as_text
from tagsift.auditing.writing.csv_files import write_table
from tagsift.data.dataset import Dataset
from tagsift.methods.base import Tagger
from tagsift.methods.fit_inputs import blank_rows

_BATCH_CELLS = 5_000_000
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl", ".ndjson")
_FIXED_COLUMNS = ("row", "id", "tags")
_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384


@dataclass(frozen=True)
class Choice:
    """The method chooses the tags, unless `top_k` or `threshold` does. A tag must pass both."""

    top_k: int | None = None
    threshold: float | None = None
    scores: bool = False  # whether the table has a column of scores for each tag

    def check(self, model: Tagger) -> None:
        """Refuse a threshold that no score, or every score, would pass."""
        threshold = self.threshold
        if threshold is not None and hasattr(model, "predict_proba") and not 0 <= threshold <= 1:
            raise InputError(f"--threshold {threshold:g}: give a probability, from 0 to 1.")
        if not np.isfinite(threshold or 0):
            raise InputError(f"--threshold {threshold}: give a finite number.")


@dataclass(frozen=True)
class Tally(AddsUp):
    rows: int
    tags: int
    untagged: int
    blank: int  # of the untagged rows, those with nothing to go on


_METHODS_OWN = Choice()


def chosen_tags(
    model: Tagger, data: Dataset, choice: Choice = _METHODS_OWN, is_blank: Array | None = None
) -> sparse.csr_array:
    """The predicted tags, as the stored entries of a matrix of their scores.

    They respect the tags' parents, and a row with nothing to go on has none.
    """
    choice.check(model)
    if hasattr(model, "predict_top_k") and (choice.top_k or choice.threshold is None):
        chosen = sparse.csr_array(model.predict_top_k(data.X, choice.top_k))
        chosen = entries_where(chosen, chosen.data >= (choice.threshold or 0))
    else:
        slices = list(batches(data.X.shape[0], len(model.label_names_)))
        chosen = stack([_choose(model, data.X[at], choice) for at in track(slices, "Predicting")])
    is_blank = blank_rows(data) if is_blank is None else is_blank
    return entries_where(chosen, np.repeat(~is_blank, np.diff(chosen.indptr)))


def predict_table(
    model: Tagger, data: Dataset, choice: Choice = _METHODS_OWN
) -> tuple[pd.DataFrame, Tally]:
    """One line a row: ``row``, ``id`` and ``tags``, a list with the likeliest tag first.

    Any columns of scores hold probabilities, where the model has them.
    """
    is_blank, names = blank_rows(data), np.array(model.label_names_, dtype=object)
    chosen = chosen_tags(model, data, choice, is_blank).sorted_indices()
    n_tags = np.diff(chosen.indptr)
    order = np.lexsort((-chosen.data, np.repeat(np.arange(len(n_tags)), n_tags)))
    ranked = names[chosen.indices[order]].tolist()
    tags = [ranked[start:end] for start, end in pairwise(chosen.indptr)]
    table = pd.DataFrame({"row": data.row_numbers, "id": data.ids, "tags": tags})
    if choice.scores:
        scores = stack([_scores(model, data.X[at]) for at in batches(*chosen.shape)])
        table = table.join(pd.DataFrame(scores, columns=_score_columns(model.label_names_)))
    return table, Tally(len(table), chosen.nnz, int((n_tags == 0).sum()), int(is_blank.sum()))


def batches(n_rows: int, n_tags: int) -> Iterator[slice]:
    """Slices of rows, so that no array of all rows by all tags is made."""
    return gen_batches(n_rows, max(1, _BATCH_CELLS // n_tags))


def predict_file(source: DataSource, model: Tagger, choice: Choice, out: Path) -> Tally:
    """Tag the rows of a source that is in memory."""
    with staged_file(out, source.input_paths) as staged:
        table, tally = predict_table(model, source.schema, choice)
        write_predictions(table, staged, model.label_names_)
    return tally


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


def predict_folder(source: DataSource, model: Tagger, choice: Choice, out: Path) -> Tally:
    """Replace the folder `out`, whose suffix names the parts' format."""
    inputs = source.input_paths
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
        paths = [(stage / name).with_suffix(suffix) for name in source.table_files(out.name)]
        predict = partial(_predict_part, model, choice, Path(scratch))
        return source.parts.map(predict, source.parts.beside(paths)).sum("Predicting")


def _predict_part(model: Tagger, choice: Choice, scratch: Path, part: Part, path: Path) -> Tally:
    aside, (table, tally) = (
        own_folder(scratch) / path.name,
        predict_table(model, part.read(), choice),
    )
    write_predictions(table, aside, model.label_names_)
    aside.replace(path)
    return tally


def _scores(model: Tagger, X: Matrix) -> Array:
    return getattr(model, "predict_proba", model.decision_function)(X)


def _choose(model: Tagger, X: Matrix, choice: Choice) -> sparse.csr_array:
    scores, tree = _scores(model, X), getattr(model, "tag_tree_", None)
    if choice.threshold is None and not choice.top_k:
        return entries_at(scores, dense(model.predict(X)))
    passes = scores >= (-np.inf if choice.threshold is None else choice.threshold)
    if tree is not None:
        return tree.respected(entries_at(scores, passes), choice.top_k)
    if choice.top_k:
        np.put_along_axis(passes, np.argsort(-scores, kind="stable")[:, choice.top_k :], False, 1)
    return entries_at(scores, passes)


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
