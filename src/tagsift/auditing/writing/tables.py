"""The tables of an audit, and their CSV files."""

import csv
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagsift._arrays import Array, values_at
from tagsift._spreadsheets import guard
from tagsift.auditing.checks.files import spot_check_format
from tagsift.auditing.judging import Findings
from tagsift.auditing.judging.verdicts import VERDICTS, TagVerdicts, Verdicts
from tagsift.auditing.parts import Part
from tagsift.auditing.wording import tags_as_text
from tagsift.data.dataset import Dataset
from tagsift.solvers.judge import KEEP_FROM

_CHECKS = np.array(["drop", "", "keep"], dtype=object)
_LONGEST_TEXT = 5000

Tables = dict[str, pd.DataFrame]


def part_tables(part: Part, verdicts: Verdicts) -> Tables:
    """The tables that are as long as the data, by name."""
    data, given, missing = part.data, verdicts.given, verdicts.missing
    # A tag that could not be judged, or may not be dropped, is no suspect.
    suspicion = np.where(given.spared, np.maximum(given.confidence, KEEP_FROM), given.confidence)
    given = given[np.lexsort((given.verdict, suspicion))]
    suggestions = _lines(data, missing[np.argsort(-missing.confidence, kind="stable")])
    tables = {"tags": _lines(data, given), "suggestions": suggestions.drop(columns="verdict")}
    if data.votes is not None:
        tables["tags"]["votes"] = values_at(data.votes, given.rows, given.tags).astype(int)
        if data.voters is not None:
            tables["tags"]["voters"] = data.voters[given.rows]
        tables["consensus"] = _consensus(part.read(), verdicts)
    return tables


def spot_check_table(data: Dataset, rows: Array, findings: Findings) -> pd.DataFrame:
    """It is blind: nothing in it tells what the model thinks. `rows` are its rows in `data`."""
    checks = findings.judged.checks
    return _cells(data, rows, findings.spot_check[1]).assign(
        text=[text[:_LONGEST_TEXT] for text in _texts(data, rows)],
        checked=_CHECKS[checks.at(*findings.spot_check) + 1],
        format=spot_check_format(checks.seed),
    )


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
        quoting: Any = csv.QUOTE_ALL if "\r" in characters else csv.QUOTE_MINIMAL
        writer = csv.writer(to, delimiter=separator, lineterminator="\n", quoting=quoting)
        writer.writerow(map(guard, table.columns))
        writer.writerows(zip(*columns, strict=True))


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
    texts = _texts(data, np.arange(len(tags)))
    return pd.DataFrame({"row": data.row_numbers, "id": data.ids, "tags": tags, "text": texts})


def _texts(data: Dataset, rows: Array) -> list[str]:
    """Each row's text and pictures on one line; without any, its other values by name."""
    titles = {name: "" for name, kind in data.kinds.items() if kind in ("text", "image")}
    titles = titles or {
        name: f"{name}: " for name, kind in data.kinds.items() if kind != "embedding"
    }
    if data.records is None or not titles:
        return [""] * len(rows)
    shown = data.records[list(titles)].iloc[rows].astype("string").fillna("")
    lines = (zip(titles.values(), line, strict=True) for line in shown.itertuples(index=False))
    texts = (" | ".join(title + cell for title, cell in line if cell) for line in lines)
    return [" ".join(text.splitlines()) for text in texts]
