"""CSV and TSV files, with any usual separator, quoted or not."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.decoding import LINE, Text
from tagsift.data.tables.containers.grid import HEAD_ROWS, Grid, filled, read_grid
from tagsift.data.tables.containers.header import Row, find_start
from tagsift.data.tables.names import Expected
from tagsift.data.tables.table import Edits, Table

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_DECLARATION = re.compile(r'"?sep=([^\r\n"])"?\s*')
_SHOW_PROGRESS_FROM = 20_000_000  # characters


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True
    # A space follows each separator, so a quote after one still opens a field.
    spaced: bool = False

    def rows(self, lines: Iterable[str], name: str, strict: bool = True) -> Iterator[Row]:
        reader = csv.reader(
            lines,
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

    def field_at(self, offset: int) -> re.Pattern[str]:
        """Matches a row up to this field, which is the group. A short row may lack it."""
        separator = re.escape(self.separator)
        quoted = f'(?:{" *" if self.spaced else ""}"(?:[^"]++|"")*+")?+' if self.quotes else ""
        field = rf"{quoted}[^{separator}\r\n]*+"
        if not offset:
            return re.compile(f"({field})")
        return re.compile(f"{field}(?:{separator}{field}){{{offset - 1}}}(?:{separator}({field}))?")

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
        partial(_render, text, dialect, grid.offsets, grid.positions),
        grid.positions,
        unit="line",
        notes=grid.notes,
        separator=dialect.separator,
    )


def _read(lines: list[str], dialect: _Dialect, name: str, expected: Expected) -> Grid:
    is_long = sum(map(len, lines)) > _SHOW_PROGRESS_FROM
    rows = dialect.rows(track(lines, "Reading") if is_long else lines, name)
    return read_grid(rows, name, "line", expected)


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
        separator = "\t"  # One column, in whose cells a comma is just a comma.
    split = [line for line in start if separator in line]
    spaced = bool(split) and all(f"{separator} " in line for line in split)
    dialect = _Dialect(separator, spaced=spaced and separator != " ")
    if separator == "\t" and _quotes_join_lines(lines, dialect, name):
        return replace(dialect, quotes=False)
    return dialect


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


def _render(
    text: Text, dialect: _Dialect, offsets: dict[str, int], positions: list[int], edits: Edits
) -> bytes:
    """Replace the edited fields, and copy every other character."""
    by_line: dict[int, dict[int, str]] = {}
    for column, cells in edits.items():
        for row, value in cells.items():
            by_line.setdefault(positions[row], {})[offsets[column]] = value
    fields = {offsets[column]: dialect.field_at(offsets[column]) for column in edits}
    content, pieces, copied = text.content, [], 0
    for position, line in enumerate(LINE.finditer(content), start=1):
        for offset, value in sorted(by_line.get(position, {}).items()):
            match = fields[offset].match(content, line.start())
            assert match is not None
            if match[1] is None:
                pieces += [content[copied : match.end()].rstrip(" "), dialect.separator]
            else:
                pieces.append(content[copied : match.start(1)])
            pieces.append(dialect.spell(value, like=match[1] or ""))
            copied = match.end()
    return text.encode("".join([*pieces, content[copied:]]))
