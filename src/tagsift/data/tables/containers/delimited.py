"""CSV and TSV files, with any usual separator, quoted or not."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.decoding import LINE, Text
from tagsift.data.tables.containers.grid import HEAD_ROWS, Grid, filled, read_grid
from tagsift.data.tables.containers.header import Row, find_start
from tagsift.data.tables.names import Expected
from tagsift.data.tables.table import Edits, Table, text_of

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
_DECLARATION = re.compile(r'"?sep=([^\r\n"])"?\s*')
_ENDING = re.compile(r"\r\n?|\n")
_SHOW_PROGRESS_FROM = 20_000_000  # characters


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True
    # A space follows each separator, so a quote after one still opens a field.
    spaced: bool = False

    def rows(self, lines: Iterable[str], name: str, strict: bool = True) -> Iterator[Row]:
        reader = csv.reader(
            (line.strip(" \r\n") for line in lines) if self.separator == " " else lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )
        position = 1
        try:
            for cells in reader:
                yield Row(position, cells)
                position = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                limits.check_cell(limits.MAX_CELL_CHARACTERS + 1, f"{name}, line {position}")
            raise _QuoteError(
                f"{name}, line {position}: a double quote opens a cell and does not close it at "
                'its end. Close it, and write a quote inside a cell as two ("").'
            ) from None

    def fields(self, content: str, start: int) -> tuple[list[str], int]:
        """The fields, as they are written, of the row that begins at `start`, and its end."""
        field, fields = self._field, []
        while True:
            match = field.match(content, start)
            assert match is not None
            fields.append(match[0])
            if not content.startswith(self.separator, match.end()):
                return fields, match.end()
            start = match.end() + 1

    @cached_property
    def _field(self) -> re.Pattern[str]:
        quoted = '(?:"(?:[^"]++|"")*+")?+' if self.quotes else ""
        padding = " *+" if self.spaced else ""
        return re.compile(rf"{padding}{quoted}[^{re.escape(self.separator)}\r\n]*+")

    def spell(self, value: str, like: str) -> str:
        """A field for `value`, padded and quoted as `like` is."""
        padding = like[: len(like) - len(like.lstrip(" "))] if self.spaced else ""
        was_quoted = like.startswith(f'{padding}"')
        if self.quotes and (was_quoted or set(value) & {self.separator, '"', "\r", "\n"}):
            value = '"' + value.replace('"', '""') + '"'
        return padding + value


class _QuoteError(InputError):
    """The quotes of a file do not follow the rules of CSV."""


def read_delimited(text: Text, name: str, expected: Expected) -> Table:
    lines = LINE.findall(text.content)
    declared = _DECLARATION.fullmatch(lines[0]) if lines else None
    if declared:
        lines[0] = "\n"
    with _long_fields():
        dialect = _sniff(lines, name, expected, declared[1] if declared else None)
        try:
            grid = _read(lines, dialect, name, expected)
        except _QuoteError:
            dialect, grid = _read_leniently(lines, dialect, name, expected)
    description = f"text separated by {_SEPARATORS.get(dialect.separator, repr(dialect.separator))}"
    return Table(
        name,
        description + ("" if text.encoding == "utf-8" else f", in {text.encoding}"),
        grid.columns,
        partial(_render, text, dialect, replace(grid, columns={})),
        grid.positions,
        unit="line",
        notes=grid.notes,
        separator=dialect.separator,
        can_copy_lines=True,
    )


def _read(lines: list[str], dialect: _Dialect, name: str, expected: Expected) -> Grid:
    is_long = sum(map(len, lines)) > _SHOW_PROGRESS_FROM
    rows = dialect.rows(track(lines, "Reading") if is_long else lines, name)
    return read_grid(rows, name, dialect.separator, expected)


def _read_leniently(
    lines: list[str], dialect: _Dialect, name: str, expected: Expected
) -> tuple[_Dialect, Grid]:
    """Allow for spaces after a closing quote, or for a writer that knows nothing of quotes."""
    trimmed = [re.sub(r'" +(?=[\r\n]*\Z)', '"', line) for line in lines]
    try:
        return dialect, _read(trimmed, dialect, name, expected)
    except _QuoteError:
        if not _are_even(lines, dialect.separator):
            raise
    dialect = replace(dialect, quotes=False)
    return dialect, _read(lines, dialect, name, expected)


def _sniff(lines: list[str], name: str, expected: Expected, declared: str | None) -> _Dialect:
    """The separator that shows the most usual column names, and then the most even rows."""

    def merit(separator: str) -> tuple[int, float]:
        head = []
        with suppress(InputError):
            rows = _Dialect(separator, spaced=True).rows(lines, name, strict=False)
            head = list(islice(filled(rows), HEAD_ROWS))
        if not head:
            return 0, 0.0
        body = head[find_start(head, expected) :]
        width = len(body[0].cells)
        evenness = sum(len(row.cells) == width for row in body) / len(body)
        known = expected.count(body[0].cells)
        return (known, evenness * len(body) / len(head)) if width > 1 else (known, 0.0)

    # Where rows split evenly both ways, commas are the likelier to be inside the cells.
    separator = declared or max(["\t", ";", ",", "|"], key=lambda s: (*merit(s), s == "\t"))
    start = lines[:HEAD_ROWS]
    if not declared and not merit(separator)[1]:
        # Or else it is one column, in whose cells a comma is just a comma.
        separator = " " if _are_spaced_numbers(start) else "\t"
    split = [line for line in start if separator in line]
    spaced = bool(split) and all(f"{separator} " in line for line in split)
    dialect = _Dialect(separator, spaced=spaced or separator == " ")
    if separator == "\t" and _quotes_join_lines(lines, dialect, name):
        return replace(dialect, quotes=False)
    return dialect


def _are_spaced_numbers(lines: list[str]) -> bool:
    rows = [line.split() for line in lines if line.strip()]
    rows = rows[len(rows) // 2 :]  # below any title and header
    fields = [field for row in rows for field in row]
    n_numbers = sum(bool(re.fullmatch(r"[-+.]*\d[-+\d.eE]*", field)) for field in fields)
    return len(set(map(len, rows))) == 1 and n_numbers >= len(fields) / 2 >= len(rows)


def _quotes_join_lines(lines: list[str], dialect: _Dialect, name: str) -> bool:
    """In a TSV with no quoting, a text that starts with a quote would swallow whole rows."""
    if not _are_even(lines, dialect.separator):
        return False
    n_tabs = lines[-1].count("\t") or max(line.count("\t") for line in lines)
    for line in (line for line in lines if '"' in line and "\t" in line):
        try:
            if len(next(dialect.rows([line], name)).cells) != n_tabs + 1:
                return True
        except _QuoteError:
            return True
    return False


def _are_even(lines: list[str], separator: str) -> bool:
    """Whether every line below any title has the same number of separators."""
    counts = [line.count(separator) for line in lines if line.strip()]
    usual = Counter(counts).most_common(1)[0][0] if counts else 0
    return usual > 0 and set(counts[counts.index(usual) :]) == {usual}


@contextmanager
def _long_fields() -> Iterator[None]:
    previous = csv.field_size_limit(limits.MAX_CELL_CHARACTERS)
    try:
        yield
    finally:
        csv.field_size_limit(previous)


def _render(text: Text, dialect: _Dialect, grid: Grid, edits: Edits) -> bytes:
    """Replace the edited fields, and copy every other character."""
    by_position = {grid.positions[line]: versions for line, versions in edits.items()}
    content, pieces, copied, ending = text.content, [], 0, "\n"
    for position, line in enumerate(LINE.finditer(content), start=1):
        if (versions := by_position.get(position)) is None:
            continue
        fields, end = dialect.fields(content, line.start())
        found = _ENDING.match(content, end)
        ending = found[0] if found else ending
        rows = [_edited(fields, values, dialect, grid) for values in versions]
        pieces += [content[copied : line.start()], ending.join(rows)]
        copied = found.end() if found and not rows else end
    return text.encode("".join([*pieces, content[copied:]]))


def _edited(fields: list[str], values: dict[str, Any], dialect: _Dialect, grid: Grid) -> str:
    fields = list(fields)
    for title, value in values.items():
        offset, value = grid.offsets[title], text_of(value)
        if offset >= len(fields):
            fields[-1:] = [fields[-1].rstrip(" "), *[""] * (offset + 1 - len(fields))]
        if grid.overlong and offset == max(grid.offsets.values()):
            is_list = len(fields) == offset + 1 and dialect.separator in fields[offset]
            del fields[offset + 1 :]
            if not (is_list or value.startswith("[") or "\n" in value):
                fields[offset] = value
                continue
        fields[offset] = dialect.spell(value, like=fields[offset])
    return dialect.separator.join(fields)
