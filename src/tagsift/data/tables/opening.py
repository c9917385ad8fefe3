"""From a file to its table: by its way of storing, and by the program that wrote it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.decoding import Text, decode
from tagsift.data.messages import quoted
from tagsift.data.tables import exports
from tagsift.data.tables.containers.columnar import read_parquet
from tagsift.data.tables.containers.delimited import read_delimited
from tagsift.data.tables.containers.json_records import read_json_rows
from tagsift.data.tables.containers.json_text import Document
from tagsift.data.tables.containers.workbook import read_workbook
from tagsift.data.tables.containers.zips import render_members
from tagsift.data.tables.exports.doccano import is_per_labeller, join_labellers
from tagsift.data.tables.exports.fasttext import is_fasttext, read_fasttext
from tagsift.data.tables.names import Expected
from tagsift.data.tables.table import Edits, Table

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
    start = "" if suffix in (*_SUFFIXES, ".zip") else archives.read_bytes(path, 2**16)
    if isinstance(start, bytes) and not is_fasttext(start.decode("utf-8-sig", "replace"), suffix):
        raise InputError(
            f"{path}: tagsift does not read {suffix or 'files with no suffix'}. Save it as .csv, "
            ".tsv, .xlsx, .parquet, .json or .jsonl; or as .arff, .mat, .npz or .svm."
        )
    read = _read_zip if suffix == ".zip" else partial(_read, suffix=suffix)
    table = read(archives.read_bytes(path), str(path), expected)
    suffix += archives.compression_suffix(path)
    return replace(table, suffix=suffix, paths=[path], folder=path.parent)


def _read(content: bytes, name: str, expected: Expected, suffix: str) -> Table:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{name} is an old Excel workbook, or has a password. Save it as a plain .xlsx or .csv."
        )
    if suffix in _PARQUET:
        return read_parquet(content, name)
    if suffix in _EXCEL or content.startswith(b"PK\x03\x04"):
        return read_workbook(content, name, expected)
    text = decode(content, name)
    if suffix in _JSON:
        table = _read_json(text, name, suffix)
    elif is_fasttext(text.content[: 2**16], suffix):
        table = read_fasttext(text, name)
    else:
        table = read_delimited(text, name, expected)
    table.notes[:0] = text.notes
    return table


def _read_json(text: Text, name: str, suffix: str) -> Table:
    document = Document.parse(text, name)
    for read in exports.OF_JSON:
        if (table := read(document)) is not None:
            return table
    return read_json_rows(document, by_line=suffix != ".json")


def _read_zip(content: bytes, name: str, expected: Expected) -> Table:
    # In doccano's download, a member who confirmed nothing has a blank file.
    files = {k: v for k, v in archives.read_zip(content, name).items() if v.strip(b'\r\n "[]')}
    suffixes = {member: PurePath(member).suffix.lower() for member in files}
    members = [member for member in files if suffixes[member] in _SUFFIXES]
    members = [m for m in members if suffixes[m] not in (".txt", ".dat")] or members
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
        member: _read(files[member], f"{name}: {member}", expected, suffixes[member])
        for member in members
    }
    if is_per_labeller(tables):
        return join_labellers(tables, content, name)
    if len(tables) > 1:
        raise InputError(several)
    table = tables[members[0]]
    table.description += ", zipped"
    table.tagged.render = partial(_render_zipped, content, name, members[0], table.tagged.render)
    return table


def _render_zipped(
    content: bytes, name: str, member: str, render: Callable[[Edits], bytes], edits: Edits
) -> bytes:
    return render_members(content, {member: render(edits)}, name)
