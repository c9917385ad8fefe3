"""CSV files that are safe to open in a spreadsheet."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from tagsift._spreadsheets import guard


def write_table(table: pd.DataFrame, path: Path, separator: str = ",", number: str = ".4f") -> None:
    """Write a CSV file that a spreadsheet opens with the user's text as text."""
    columns, characters = [], "".join(table.columns)
    for _, column in table.items():
        # Each distinct value is spelt once and not once a cell, as pandas' writer would.
        codes, distinct = pd.factorize(column)
        spec = number if column.dtype.kind == "f" else ""
        spelt = [format(value, spec) for value in distinct.tolist()]
        if column.dtype.kind == "O":
            spelt = list(map(guard, spelt))
            characters += "".join(spelt)
        columns.append(np.array([*spelt, ""], object)[codes].tolist())
    # Without a byte-order mark, Excel reads UTF-8 as the local code page.
    with path.open(
        "w", encoding="utf-8" if characters.isascii() else "utf-8-sig", newline=""
    ) as to:
        # The csv module does not quote a lone carriage return, which readers take as a line end.
        writer = csv.writer(
            to,
            delimiter=separator,
            lineterminator="\n",
            quoting=csv.QUOTE_ALL if "\r" in characters else csv.QUOTE_MINIMAL,
        )
        writer.writerow(map(guard, table.columns))
        writer.writerows(zip(*columns, strict=True))
