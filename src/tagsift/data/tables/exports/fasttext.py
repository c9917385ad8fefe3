"""fastText's lines: words, among which the tags are marked ``__label__``."""

import re
from functools import partial

import pyarrow as pa

from tagsift.data.decoding import Text
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Edits, Export, Table

_MARK = "__label__"
_LABEL = re.compile(rf"(?<!\S){_MARK}(\S+)[ \t]*")


def is_fasttext(start: str, suffix: str) -> bool:
    """A table may have such tags in a column, but not above its header."""
    if suffix in (".csv", ".tsv", ".tab"):
        return start.lstrip().startswith(_MARK) and not re.match(r"\s*\S*,\S", start)
    return _LABEL.search(start) is not None


def read_fasttext(text: Text, name: str) -> Table:
    lines = {number: line for number, line in enumerate(text.lines, start=1) if line.strip()}
    columns = {
        "text": pa.array([_LABEL.sub("", line).strip() for line in lines.values()], TEXT),
        "labels": pa.array([_LABEL.findall(line) for line in lines.values()], TEXT_LISTS),
    }
    render = partial(_render, text, list(lines))
    export = Export(["labels"])
    return Table(name, "fastText lines", columns, render, list(lines), "line", export=export)


def _render(text: Text, numbers: list[int], edits: Edits) -> bytes:
    changes = {numbers[row] - 1: values["labels"] for row, [values] in edits.items()}
    return text.with_lines({at: _relabelled(text.lines[at], tags) for at, tags in changes.items()})


def _relabelled(line: str, tags: list[str]) -> str:
    held = _LABEL.findall(line)
    added = "".join(f"{_MARK}{'_'.join(tag.split())} " for tag in tags if tag not in held)
    return added + _LABEL.sub(lambda label: label[0] if label[1] in tags else "", line)
