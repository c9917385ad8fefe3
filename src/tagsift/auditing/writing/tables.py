"""The tables of an audit, and their CSV files."""

import csv
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagsift._arrays import Array, values_at
from tagsift._spreadsheets import guard
from tagsift.auditing.checks.files import spot_check_format
from tagsift.auditing.judging.verdicts import VERDICTS, TagVerdicts, Verdicts
from tagsift.auditing.wording import tags_as_text
from tagsift.data.dataset import Dataset
from tagsift.solvers.judge import KEEP_FROM

_CHECKS = np.array(["drop", "", "keep"], dtype=object)
_LONGEST_TEXT = 5000


def part_tables(data: Dataset, verdicts: Verdicts) -> dict[str, pd.DataFrame]:
    """The tables that are as long as the data, by name."""
    given, missing = verdicts.given, verdicts.missing
    # A tag that could not be judged, or may not be dropped, is no suspect.
    suspicion = np.where(given.spared, np.maximum(given.confidence, KEEP_FROM), given.confidence)
    given = given[np.lexsort((given.verdict, suspicion))]
    missing = missing[np.argsort(-missing.confidence, kind="stable")]
    tables = {
        "tags": _lines(data, given),
        "suggestions": _lines(data, missing).drop(columns="verdict"),
    }
    if data.votes is not None:
        tables["tags"]["votes"] = values_at(data.votes, given.rows, given.tags).astype(int)
        if data.voters is not None:
            tables["tags"]["voters"] = data.voters[given.rows]
        tables["consensus"] = _consensus(data, verdicts)
    return tables


def spot_check_table(
    data: Dataset, rows: Array, tags: Array, answers: Array, seed: int
) -> pd.DataFrame:
    """It is blind: nothing in it tells what the model thinks."""
    return _cells(data, rows, tags).assign(
        text=_texts(data, rows), checked=_CHECKS[answers + 1], format=spot_check_format(seed)
    )


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV file that a spreadsheet opens with the user's text as text."""
    columns, texts = [], []
    for _, column in table.items():
        # Each distinct value is spelt once and not once a cell, as pandas' writer would.
        codes, distinct = pd.factorize(column.round(4) if column.dtype.kind == "f" else column)
        spelt = list(map("{:.4f}".format if column.dtype.kind == "f" else str, distinct.tolist()))
        if column.dtype.kind == "O":
            spelt = list(map(guard, spelt))
            texts += spelt
        columns.append(np.array([*spelt, ""], object)[codes].tolist())
    options = csv_options(texts)
    with path.open("w", encoding=options["encoding"], newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n", quoting=options["quoting"])
        writer.writerow(table.columns)
        writer.writerows(zip(*columns, strict=True))


def csv_options(texts: Iterable[str]) -> dict[str, Any]:
    """The arguments of ``DataFrame.to_csv`` for a table that holds `texts`."""
    characters = "".join(texts)
    return {
        "index": False,
        "lineterminator": "\n",
        # Without a byte-order mark, Excel reads UTF-8 as the local code page.
        "encoding": "utf-8" if characters.isascii() else "utf-8-sig",
        # The csv module does not quote a lone carriage return, which readers take as a line end.
        "quoting": csv.QUOTE_ALL if "\r" in characters else csv.QUOTE_MINIMAL,
    }


def _cells(data: Dataset, rows: Array, tags: Array) -> pd.DataFrame:
    ids, names = (np.array(texts, dtype=object) for texts in (data.ids, data.label_names))
    return pd.DataFrame({"row": data.row_numbers[rows], "id": ids[rows], "tag": names[tags]})


def _lines(data: Dataset, lines: TagVerdicts) -> pd.DataFrame:
    return _cells(data, lines.rows, lines.tags).assign(
        confidence=lines.confidence,
        verdict=np.array(VERDICTS, dtype=object)[lines.verdict],
        checked=_CHECKS[lines.checked + 1],
    )


def _consensus(data: Dataset, verdicts: Verdicts) -> pd.DataFrame:
    """One line for each item, however many labellers saw it."""
    kept = verdicts.kept()
    names = np.array(data.label_names, dtype=object)[kept.indices].tolist()
    tags = tags_as_text([names[a:b] for a, b in pairwise(kept.indptr)], data.label_names)
    table = pd.DataFrame({"row": data.row_numbers, "id": data.ids, "tags": tags})
    return table.assign(text=_texts(data, np.arange(len(table)), longest=None))


def _texts(data: Dataset, rows: Array, longest: int | None = _LONGEST_TEXT) -> list[str]:
    """Each row's text and pictures on one line; without any, its other values."""
    columns = [name for name, kind in data.kinds.items() if kind in ("text", "image")]
    others = [] if columns else [name for name, kind in data.kinds.items() if kind != "embedding"]
    if data.records is None or not (columns or others):
        return [""] * len(rows)
    shown = data.records[columns or others].iloc[rows].astype(object)
    lines = shown.where(shown.notna(), "").itertuples(index=False)
    titles = [f"{name}: " if others else "" for name in shown.columns]
    texts = (
        " | ".join(f"{title}{cell}" for title, cell in zip(titles, line, strict=True) if cell != "")
        for line in lines
    )
    return [" ".join(text[:longest].splitlines()) for text in texts]
