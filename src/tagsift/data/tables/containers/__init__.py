"""One reader for each way of storing a table."""

from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.decoding import Text, decode
from tagsift.data.messages import quoted
from tagsift.data.tables.containers.bookkeeping import mark_bookkeeping
from tagsift.data.tables.containers.columnar import read_parquet
from tagsift.data.tables.containers.delimited import read_delimited
from tagsift.data.tables.containers.doccano import is_per_labeller, join_labellers
from tagsift.data.tables.containers.json_records import read_json_rows
from tagsift.data.tables.containers.json_text import Document
from tagsift.data.tables.containers.label_studio import is_label_studio, read_label_studio
from tagsift.data.tables.containers.workbook import read_workbook
from tagsift.data.tables.containers.zips import render_members
from tagsift.data.tables.names import Expected
from tagsift.data.tables.table import Edits, Table

_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")
_EXCEL = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_SUFFIXES = (*_DELIMITED, *_JSON, *_EXCEL, *_PARQUET, ".zip")


def open_table(path: Path, expected: Expected) -> Table:
    """The cells of a file of any known format."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one file in it.")
    suffix = archives.format_suffix(path)
    if suffix not in _SUFFIXES:
        raise InputError(
            f"{path}: tagsift does not read {suffix or 'files with no suffix'}. Save it as .csv, "
            ".tsv, .xlsx, .parquet, .json or .jsonl; or as .arff, .mat, .npz or .svm."
        )
    content = archives.read_bytes(path)
    if suffix == ".zip":
        table = _read_zip(content, str(path), expected)
    else:
        table = _read(content, str(path), suffix, expected)
    return replace(table, suffix=suffix + archives.compression_suffix(path))


def _read(content: bytes, name: str, suffix: str, expected: Expected) -> Table:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{name} is an old Excel workbook, or has a password. Save it as a plain .xlsx or .csv."
        )
    if suffix in _PARQUET:
        return read_parquet(content, name)
    if suffix in _EXCEL or content.startswith(b"PK\x03\x04"):
        return read_workbook(content, name, expected)
    text = decode(content, name)
    table = (
        _read_json(text, name, suffix) if suffix in _JSON else read_delimited(text, name, expected)
    )
    table.notes[:0] = text.notes
    return mark_bookkeeping(table)


def _read_json(text: Text, name: str, suffix: str) -> Table:
    document = Document.parse(text, name)
    if is_label_studio(document):
        return read_label_studio(document)
    return read_json_rows(document, by_line=suffix != ".json")


def _read_zip(content: bytes, name: str, expected: Expected) -> Table:
    files = archives.read_zip(content, name)
    suffixes = {member: PurePath(member).suffix.lower() for member in files}
    members = [member for member in files if suffixes[member] in _SUFFIXES[:-1]]
    members = [member for member in members if suffixes[member] != ".txt"] or members
    if not members:
        raise InputError(f"{name} holds no table and no benchmark file. Check what was zipped.")
    if shared := [member for member in members if PurePath(member).stem == "all"]:
        members = shared
    several = (
        f"{name} holds several tables, {quoted(members)}, and they are not one doccano export. "
        "Unpack it and name one."
    )
    if len({suffixes[member] for member in members}) > 1:
        raise InputError(several)
    tables = {
        member: _read(files[member], f"{name}: {member}", suffixes[member], expected)
        for member in members
    }
    if is_per_labeller(tables):
        return join_labellers(tables, content, name)
    if len(tables) > 1:
        raise InputError(several)
    table = tables[members[0]]
    return replace(
        table,
        description=f"{table.description}, zipped",
        render=partial(_render_zipped, content, members[0], table),
    )


def _render_zipped(content: bytes, member: str, table: Table, edits: Edits) -> bytes:
    return render_members(content, {member: table.render(edits)}, table.name)
