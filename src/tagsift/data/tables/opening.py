"""From a file to its table: by its way of storing, and by the program that wrote it."""

from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

import pandas as pd
import pyarrow.compute as pc

from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.decoding import decode
from tagsift.data.messages import quoted
from tagsift.data.tables.containers import json_text
from tagsift.data.tables.containers.columnar import read_parquet
from tagsift.data.tables.containers.delimited import read_delimited
from tagsift.data.tables.containers.header import Expected
from tagsift.data.tables.containers.json_records import read_json_rows
from tagsift.data.tables.containers.zips import render_members
from tagsift.data.tables.exports import OF_JSON, annif, doccano, fasttext
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Table

DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".dat")
_JSON = (".json", ".jsonl", ".ndjson")
_EXCEL = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_SUFFIXES = (*DELIMITED, *_JSON, *_EXCEL, *_PARQUET)


def open_table(path: Path, expected: Expected) -> Table:
    """The cells of a file of any known format."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one file in it.")
    suffix = archives.format_suffix(path)
    is_known = suffix in (*_SUFFIXES, ".zip")
    if not (is_known or fasttext.holds(decode(archives.read_bytes(path, 2**16)), suffix)):
        raise InputError(
            f"{path}: tagsift does not read {suffix or 'files with no suffix'}. Save it as .csv, "
            ".tsv, .xlsx, .parquet, .json or .jsonl; or as .arff, .mat, .npz or .svm."
        )
    read = partial(_read, name=str(path), suffix=suffix, expected=expected)
    table = read(archives.read_bytes(path))
    suffix += archives.compression_suffix(path)
    return replace(table, suffix=suffix, paths=[path], folder=path.parent, reopen=read)


def read_cells(path: Path) -> pd.DataFrame:
    """Every cell of a table as trimmed text, by its name in the header and its line."""
    titles = frozenset({"tag", "verdict", "checked", "confidence", "truetags"})
    table = open_table(path, Expected(titles))
    check_cells(table)
    cells = {column.title: column.cells() for column in table.select()}
    return pd.DataFrame(cells, index=list(table.positions), dtype=object)


def check_cells(table: Table) -> None:
    for title, values in table.columns.items():
        if values.type in (TEXT, TEXT_LISTS) and values.nbytes > limits.MAX_CELL_CHARACTERS:
            lengths = pc.utf8_length(table[title].text()).to_numpy()
            limits.check_cell(lengths.max(), table[title].locate(lengths.argmax()))


def _read(content: bytes, name: str, suffix: str, expected: Expected) -> Table:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{name} is an old Excel workbook, or has a password. Save it as a plain .xlsx or .csv."
        )
    if suffix == ".zip":
        return _read_zip(content, name, expected)
    if suffix in _PARQUET:
        return read_parquet(content, name)
    if suffix in _EXCEL or content.startswith(b"PK\x03\x04"):
        from tagsift.data.tables.containers.workbook import read_workbook  # Slow to import.

        return read_workbook(content, name, expected)
    text = decode(content, name)
    if suffix in _JSON:
        parsed = json_text.parse(text, name)
        exported = (table for read in OF_JSON if (table := read(*parsed)) is not None)
        table = next(exported, None) or read_json_rows(*parsed, by_line=suffix != ".json")
    elif fasttext.holds(text, suffix):
        table = fasttext.read(text, name)
    elif annif.holds(text):
        table = annif.read(text, name)
    else:
        table = read_delimited(text, name, expected)
    if not text.encoding.startswith("utf"):
        table.notes.insert(0, f"Encoding: {text.encoding}, since the file is not UTF-8.")
    return table


def _read_zip(content: bytes, name: str, expected: Expected) -> Table:
    # In doccano's download, a member who confirmed nothing has a blank file.
    files = {k: v for k, v in archives.read_zip(content, name).items() if v.strip(b'\r\n "[]')}
    suffixes = {member: PurePath(member).suffix.lower() for member in files}
    members = [member for member in files if suffixes[member] in _SUFFIXES]
    members = [m for m in members if suffixes[m] not in (".txt", ".dat")] or members
    members = [member for member in members if PurePath(member).stem == "all"] or members
    if not members:
        raise InputError(f"{name} holds no table and no benchmark file. Check what was zipped.")
    if len({suffixes[member] for member in members}) == 1:
        tables = {m: _read(files[m], f"{name}: {m}", suffixes[m], expected) for m in members}
        if doccano.is_per_labeller(tables):
            return doccano.join_labellers(tables, content, name)
    if len(members) > 1:
        raise InputError(
            f"{name} holds several tables, {quoted(members)}, and they are not one doccano export. "
            "Unpack it and name one."
        )
    [(member, table)] = tables.items()
    render = table.tagged.render
    table.tagged.render = lambda edits: render_members(content, {member: render(edits)}, name)
    return replace(table, description=f"{table.description}, zipped")
