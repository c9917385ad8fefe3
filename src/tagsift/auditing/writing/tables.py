"""``tags.csv`` and ``suggestions.csv``."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagsift._arrays import Array
from tagsift._spreadsheets import guard
from tagsift.auditing.judging.verdicts import VERDICTS, Cells

_CHECKS = ("drop", "", "keep")


def tags_table(
    given: Cells, row_numbers: Array, ids: Sequence[str], label_names: Sequence[str]
) -> pd.DataFrame:
    """One line for each candidate, the most suspect first."""
    order = np.lexsort((given.verdict, given.confidence))
    return _table(given[order], row_numbers, ids, label_names)


def suggestions_table(
    missing: Cells, row_numbers: Array, ids: Sequence[str], label_names: Sequence[str]
) -> pd.DataFrame:
    """One line for each tag that a row may lack, the most likely first."""
    order = np.argsort(-missing.confidence, kind="stable")
    return _table(missing[order], row_numbers, ids, label_names).drop(columns="verdict")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV file that a spreadsheet opens with every id and tag as text."""
    guarded = {
        column: {text: guard(text) for text in table[column].unique()} for column in ("id", "tag")
    }
    options = csv_options(text for spellings in guarded.values() for text in spellings)
    table.assign(**{name: table[name].map(guarded[name]) for name in guarded}).to_csv(
        path, float_format="%.4f", **options
    )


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


def _table(
    cells: Cells, row_numbers: Array, ids: Sequence[str], label_names: Sequence[str]
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "row": row_numbers[cells.rows],
            "id": np.array(ids, dtype=object)[cells.rows],
            "tag": np.array(label_names, dtype=object)[cells.tags],
            "confidence": cells.confidence,
            "verdict": np.array(VERDICTS, dtype=object)[cells.verdict],
            "checked": np.array(_CHECKS, dtype=object)[cells.checked + 1],
        }
    )
