"""One small table, and the ways of saving it."""

import csv
import gzip
import io
import json
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd

from tagsift._arrays import dense
from tagsift.data.loading import load

HEADER = ["id", "text", "price", "city", "opened", "tags"]
TICKETS = [
    ["T1", "The invoice is wrong, again", 1234.5, "Köln", "2024-03-25", ["billing", "urgent"]],
    ["T2", 'It says "locked out" at login', 7.25, "Lyon", "2024-01-02", ["login"]],
    ["T3", "Crash on start; no log is left", None, "Lyon", "2024-02-14", ["bug", "urgent"]],
    ["T4", "Just saying thanks to the café team", 0.5, "", "2024-02-01", []],
    ["T5", "Refund the invoice\nand the fee", -3.0, "Köln", "", ["billing"]],
    ["T6", "Login page crash on a phone", 12.0, "Lyon", "2024-12-31", ["bug", "login", "urgent"]],
]
TAGS = [set(ticket[-1]) for ticket in TICKETS]


def flat(spell=", ".join, number=str):
    """The header and rows as text."""
    return [HEADER] + [
        [name, text, "" if price is None else number(price), city, opened, spell(tags)]
        for name, text, price, city, opened, tags in TICKETS
    ]


def records():
    return [dict(zip(HEADER, ticket, strict=True)) for ticket in TICKETS]


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def jsonl(objects, **options):
    return "".join(json.dumps(item, **options) + "\n" for item in objects)


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def task(number, text, *annotations, **more):
    """A Label Studio task. An annotation may be given as just its list of tags."""
    annotations = [
        given if isinstance(given, dict) else annotation(given, completed_by=who)
        for who, given in enumerate(annotations, start=1)
    ]
    return {"id": number, "data": {"text": text}, "annotations": annotations, **more}


def annotation(tags, **more):
    return {"was_cancelled": False, "result": [choices(tags)] if tags else [], **more}


def choices(tags, control="topic"):
    return {"from_name": control, "to_name": "text", "type": "choices", "value": {"choices": tags}}


def save(folder, content, name="table.csv"):
    content = content.encode("utf-8") if isinstance(content, str) else content
    path = folder / name
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return path


def tag_sets(data, matrix=None):
    matrix = dense(data.candidates if matrix is None else matrix)
    return [{data.label_names[at] for at in np.flatnonzero(row)} for row in matrix]


def clean(data, kept_sets, folder):
    """Write the cleaned copy in which each row has these tags, and return its path."""
    (folder / "out").mkdir(exist_ok=True)
    return data.source.write_cleaned(*with_kept(data, kept_sets), folder / "out")[0]


def with_kept(data, kept_sets):
    """The data, with any new tags after its own, and the matrix of these tags."""
    names = data.label_names + sorted(set().union(*kept_sets).difference(data.label_names))
    kept = np.array([[name in tags for name in names] for tags in kept_sets], np.int8)
    return replace(data, label_names=names), kept


def load_columns(folder, options=None, **columns):
    """Load a CSV file of these columns, with a text and tags added where they are missing."""
    n_rows = len(next(iter(columns.values())))
    columns.setdefault("text", [f"some words about thing {row}" for row in range(n_rows)])
    columns.setdefault("tags", ["a, b", *["b"] * (n_rows - 1)])
    frame = pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})
    return load(save(folder, frame.to_csv(index=False)), **(options or {}))


def model_of(data):
    return SimpleNamespace(
        n_features_in_=data.X.shape[1], label_names_=data.label_names, featuriser_=data.featuriser
    )
