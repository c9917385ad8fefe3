"""fastText's lines: words, among which the tags are marked ``__label__``."""

import re

import pyarrow as pa

from tagsift.data.decoding import Text
from tagsift.data.tables.table import TEXT, TEXT_LISTS, Edits, Export, Table

_MARK = "__label__"
# Only these end a word for fastText. A no-break or an ideographic space does not.
_BLANKS = r" \n\r\t\v\f\x00"
_LABEL = re.compile(rf"(?<![^{_BLANKS}]){_MARK}([^{_BLANKS}]+)[ \t]*")


def holds(text: Text, suffix: str) -> bool:
    """A table may have such tags in a column, but not in its header."""
    start = text.content[: 2**16].lstrip()
    if suffix == ".csv":
        return start.startswith(_MARK) and not re.match(r"\S*,\S", start)
    return bool(_LABEL.search(start.partition("\n")[0] if suffix in (".tsv", ".tab") else start))


def read(text: Text, name: str) -> Table:
    numbers = [number for number, line in enumerate(text.lines, start=1) if line.strip()]
    lines = [text.lines[number - 1] for number in numbers]
    columns = {
        "text": pa.array([_LABEL.sub("", line).strip() for line in lines], TEXT),
        "labels": pa.array(list(map(_LABEL.findall, lines)), TEXT_LISTS),
    }

    def render(edits: Edits) -> bytes:
        new = {row: _relabelled(lines[row], values["labels"]) for row, [values] in edits.items()}
        return text.with_lines({numbers[row] - 1: line for row, line in new.items()})

    return Table(
        name, "fastText lines", columns, render, numbers, "line", export=Export(["labels"])
    )


def _relabelled(line: str, tags: list[str]) -> str:
    held = [label.strip() for label in _LABEL.findall(line)]
    added = [re.sub(f"[{_BLANKS}]+", "_", tag) for tag in tags if tag not in held]
    kept = _LABEL.sub(lambda label: label[0] if label[1].strip() in tags else "", line)
    return "".join(f"{_MARK}{tag} " for tag in added) + kept
