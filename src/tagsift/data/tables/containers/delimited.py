"""CSV and TSV files, with any usual separator, quoted or not."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.decoding import LINE, Text
from tagsift.data.tables.containers.grid import HEAD_ROWS, Grid, filled
from tagsift.data.tables.containers.header import Expected, Row, find_start
from tagsift.data.tables.table import Edits, Table

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
_DECLARATION = re.compile(r'"?sep=([^\r\n"])"?\s*')
_ENDING = re.compile(r"\r\n?|\n")
_SHOW_PROGRESS_FROM = 20_000_000  # characters


class _QuoteError(InputError):
    """The quotes of a file do not follow the rules of CSV."""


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
        quoted = '(?:"(?:[^"]++|"")*+")?+' if self.quotes else ""
        field = re.compile(rf"{' *+' * self.spaced}{quoted}[^{re.escape(self.separator)}\r\n]*+")
        fields = []
        while match := field.match(content, start):
            fields.append(match[0])
            start = match.end() + 1
            if not content.startswith(self.separator, match.end()):
                break
        return fields, start - 1

    def spell(self, value: str, like: str) -> str:
        """A field for `value`, padded and quoted as `like` is."""
        padding = like[: len(like) - len(like.lstrip(" "))] if self.spaced else ""
        was_quoted = like.startswith(f'{padding}"')
        if self.quotes and (was_quoted or set(value) & {self.separator, '"', "\r", "\n"}):
            value = '"' + value.replace('"', '""') + '"'
        return padding + value


def read_delimited(text: Text, name: str, expected: Expected) -> Table:
    lines = LINE.findall(text.content)
    if declared := _DECLARATION.fullmatch("".join(lines[:1])):
        lines[0] = "\n"

    def read(lines: list[str], dialect: _Dialect) -> Table:
        is_long = len(text.content) > _SHOW_PROGRESS_FROM
        rows = dialect.rows(track(lines, "Reading") if is_long else lines, name)
        grid = Grid(rows, name, dialect.separator, expected)
        marks = _SEPARATORS.get(dialect.separator, repr(dialect.separator))
        encoding = "" if text.encoding == "utf-8" else f", in {text.encoding}"
        columns, grid.columns = grid.columns, {}  # The cleaned copy needs none of them.
        return Table(
            name,
            f"text separated by {marks}{encoding}",
            columns,
            partial(_render, text, dialect, grid),
            grid.positions,
            unit="line",
            notes=grid.notes,
            separator=dialect.separator,
            can_copy_lines=True,
        )

    with ExitStack() as stack:
        stack.callback(csv.field_size_limit, csv.field_size_limit(limits.MAX_CELL_CHARACTERS))
        dialect = _sniff(lines, name, expected, declared[1] if declared else None)
        with suppress(_QuoteError):
            return read(lines, dialect)
        # Allow for spaces after a closing quote, or for a writer that knows nothing of quotes.
        try:
            return read([re.sub(r'" +(?=[\r\n]*\Z)', '"', line) for line in lines], dialect)
        except _QuoteError:
            if not _are_even(lines, dialect.separator):
                raise
        return read(lines, replace(dialect, quotes=False))


def _sniff(lines: list[str], name: str, expected: Expected, declared: str | None) -> _Dialect:
    """The separator that shows the most usual column names, and then the most even rows."""

    def merit(separator: str) -> tuple[int, float]:
        head = []
        with suppress(InputError):
            rows = _Dialect(separator, spaced=True).rows(lines, name, strict=False)
            head = list(islice(filled(rows), HEAD_ROWS))
        if not head:
            return 0, 0.0
        first, *_ = body = head[find_start(head, expected) :]
        evenness = sum(len(row.cells) == len(first.cells) for row in body) / len(head)
        return expected.among(first.cells), evenness if first.cells[1:] else 0.0

    # Where rows split evenly both ways, commas are the likelier to be inside the cells.
    separator = declared or max(["\t", ";", ",", "|"], key=merit)
    start = lines[:HEAD_ROWS]
    if not declared and not merit(separator)[1]:
        # Or else it is one column, in whose cells a comma is just a comma.
        separator = " " if _are_spaced_numbers(start) else "\t"
    split = [line for line in start if separator in line]
    spaced = bool(split) and all(f"{separator} " in line for line in split)
    dialect = _Dialect(separator, spaced=spaced or separator == " ")
    return replace(dialect, quotes=separator != "\t" or not _quotes_join_lines(lines, dialect))


def _are_spaced_numbers(lines: list[str]) -> bool:
    rows = [line.split() for line in lines if line.strip()]
    rows = rows[len(rows) // 2 :]  # below any title and header
    fields = [field for row in rows for field in row]
    n_numbers = sum(bool(re.fullmatch(r"[-+.]*\d[-+\d.eE]*", field)) for field in fields)
    return len(set(map(len, rows))) == 1 and n_numbers >= len(fields) / 2 >= len(rows)


def _quotes_join_lines(lines: list[str], dialect: _Dialect) -> bool:
    """In a TSV with no quoting, a text that starts with a quote would swallow whole rows."""
    if not _are_even(lines, "\t"):
        return False
    width = 1 + (lines[-1].count("\t") or max(line.count("\t") for line in lines))
    quoted = (line for line in lines if '"' in line and "\t" in line)
    try:
        return any(len(next(dialect.rows([line], "")).cells) != width for line in quoted)
    except _QuoteError:
        return True


def _are_even(lines: list[str], separator: str) -> bool:
    """Whether every line below any title has the same number of separators."""
    counts = [line.count(separator) for line in lines if line.strip()]
    usual = Counter(counts).most_common(1)[0][0] if counts else 0
    return usual > 0 and set(counts[counts.index(usual) :]) == {usual}


def _render(text: Text, dialect: _Dialect, grid: Grid, edits: Edits) -> bytes:
    """Replace the edited fields, and copy every other character."""
    by_position = grid.place(edits)
    content, pieces, copied, ending = text.content, [], 0, "\n"
    for position, line in enumerate(LINE.finditer(content), start=1):
        if (versions := by_position.get(position)) is None:
            continue
        fields, end = dialect.fields(content, line.start())
        found = _ENDING.match(content, end)
        ending = found[0] if found else ending
        rows = [_edited(list(fields), values, dialect, grid) for values in versions]
        pieces += [content[copied : line.start()], ending.join(rows)]
        copied = found.end() if found and not rows else end
    return text.encode("".join([*pieces, content[copied:]]))


def _edited(fields: list[str], values: dict[int, str], dialect: _Dialect, grid: Grid) -> str:
    for at, value in values.items():
        if at >= len(fields):
            fields[-1:] = [fields[-1].rstrip(" "), *[""] * (at + 1 - len(fields))]
        is_open = grid.overlong and at == max(grid.offsets.values())
        is_list = len(fields) == at + 1 and dialect.separator in fields[at]
        if is_open and not (is_list or value.startswith("[") or "\n" in value):
            fields[at:] = [value]  # Its tags stay a field each.
        else:
            fields[at : None if is_open else at + 1] = [dialect.spell(value, like=fields[at])]
    return dialect.separator.join(fields)
