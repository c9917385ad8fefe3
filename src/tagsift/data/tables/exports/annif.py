"""Annif's corpora of short texts, whose tags are the URIs of subjects."""

import re

import pyarrow as pa

from tagsift.data.decoding import Text
from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import TEXT, Edits, Export, Table

# The names that any table with no header gives its columns.
_TEXT, _SUBJECTS = "column 1", "column 2"
_URI = r"[a-z]++://[^\s<>]++"
_LINE = re.compile(rf"[^\t]*+\t(?:\s*+(?:<{_URI}>|{_URI}))*+\s*")


def adapt(table: Table, options: ReadOptions) -> None:
    if table.has("text", "subject_uris"):
        table.export.questions = ["subject_uris"]


def holds(text: Text) -> bool:
    """Whether tabs stand between the subjects of a TSV corpus, so that it is no regular table."""
    if not _LINE.fullmatch(text.content[: 2**16].partition("\n")[0]):
        return False
    lines = [line for line in text.lines if line.strip()]
    n_tabs = {line.count("\t") for line in lines}
    # Bare URIs in even columns may be a link and a tag.
    is_one_list = len(n_tabs) > 1 or (n_tabs != {1} and all("\t<" in line for line in lines))
    return is_one_list and all(map(_LINE.fullmatch, lines))


def read(text: Text, name: str) -> Table:
    numbers = [number for number, line in enumerate(text.lines, start=1) if line.strip()]
    lines = [text.lines[number - 1] for number in numbers]
    texts, subjects = zip(*(line.split("\t", 1) for line in lines), strict=True)
    cells = [" ".join(uris.split()) for uris in subjects]

    def render(edits: Edits) -> bytes:
        changed = {}
        for row, [values] in edits.items():
            ending = lines[row][len(lines[row].rstrip("\r\n")) :]
            uris = "\t".join(values[_SUBJECTS].split())
            changed[numbers[row] - 1] = f"{texts[row]}\t{uris}{ending}"
        return text.with_lines(changed)

    columns = {_TEXT: pa.array(texts, TEXT), _SUBJECTS: pa.array(cells, TEXT)}
    return Table(name, "Annif corpus", columns, render, numbers, "line", export=Export([_SUBJECTS]))
