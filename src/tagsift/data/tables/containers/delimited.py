"""CSV and TSV files, with any usual separator, quoted or not."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from io import StringIO

from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.decoding import LINE, Text
from tagsift.data.messages import shown
from tagsift.data.tables.containers.grid import HEAD_ROWS, Grid, Numbered, take_filled
from tagsift.data.tables.containers.header import Expected, find_start
from tagsift.data.tables.table import Edits, Table

# Where rows split evenly in several ways, the later marks are the likelier to be inside cells.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_UNUSUAL_SEPARATOR = re.compile(r"([:|@#$%*~^;])\1+|[~^\x01\x1f\xa6\uff0c\uff1b\uff5c]")
_DECLARATION = re.compile(r'"?sep=([^\r\n"])"?\s*')
_ENDING = re.compile(r"\r\n?|\n")
_QUOTED = r'"(?:[^"]++|"")*+"'
_SHOW_PROGRESS_FROM = 20_000_000  # characters


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True
    # A space follows each separator, so a quote after one still opens a field.
    spaced: bool = False
    # Without quotes: after so many separators, the rest of a line is one field.
    most_splits: int = -1

    def rows(self, lines: Iterable[str], name: str, strict: bool = True) -> Iterator[Numbered]:
        if not self.quotes:
            split = (line.rstrip("\r\n").split(self.separator, self.most_splits) for line in lines)
            yield from enumerate(split, start=1)
            return
        trimmed = (line.strip(" \r\n") for line in lines) if self.separator == " " else lines
        reader = csv.reader(
            trimmed, delimiter=self.separator, skipinitialspace=self.spaced, strict=strict
        )
        position = 1
        try:
            for cells in reader:
                yield position, cells
                position = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                limits.check_cell(limits.MAX_CELL_CHARACTERS + 1, f"{name}, line {position}")
            raise InputError(
                f"{name}, line {position}: a double quote opens a cell and does not close it at "
                'its end. Close it, and write a quote inside a cell as two ("").'
            ) from None

    def fields(self, content: str, start: int) -> tuple[list[str], int]:
        """The fields, as they are written, of the row that begins at `start`, and its end."""
        if not self.quotes:
            end = found.start() if (found := _ENDING.search(content, start)) else len(content)
            return content[start:end].split(self.separator, self.most_splits), end
        rest = rf"[^{re.escape(self.separator)}\r\n]*+"
        field, fields = re.compile(f"{' *+' * self.spaced}(?:{_QUOTED})?+{rest}"), []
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
            return padding + '"' + value.replace('"', '""') + '"'
        if self.separator in value and self.separator in (value := value.replace(", ", ",")):
            raise InputError(
                f"The cleaned copy cannot hold {shown(value)}, since {self.separator!r} separates "
                "the fields of the file, which has no quoting. Save the file as CSV."
            )
        return padding + value


def read_delimited(text: Text, name: str, expected: Expected) -> Table:
    # Spaces after a closing quote would be an error.
    lines = StringIO(re.sub(r'" +(?=[\r\n]|\Z)', '"', text.content), newline="").readlines()
    if declared := _DECLARATION.fullmatch("".join(lines[:1])):
        lines[0] = "\n"
    with ExitStack() as stack:
        stack.callback(csv.field_size_limit, csv.field_size_limit(limits.MAX_CELL_CHARACTERS))
        dialect = _sniff(lines, name, expected, declared[1] if declared else None)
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


def _sniff(lines: list[str], name: str, expected: Expected, declared: str | None) -> _Dialect:
    """The separator that shows the most usual column names, and then the most even rows."""

    @cache
    def merit(separator: str) -> tuple[int, float]:
        head, dialect = [], _Dialect(separator, len(separator) == 1, spaced=True)
        with suppress(InputError):
            head = take_filled(dialect.rows(lines, name, strict=False))
        if not head:
            return 0, 0.0
        first, *_ = body = head[find_start(head, expected) :]
        evenness = sum(len(row.cells) == len(first.cells) for row in body) / len(head)
        is_table = first.cells[1:] and (separator in _SEPARATORS or evenness > 0.9)
        return expected.among(first.cells), evenness if is_table else 0.0

    start = [line for line in lines[:HEAD_ROWS] if line.strip()]
    unusual = sorted({found[0] for found in _UNUSUAL_SEPARATOR.finditer("".join(start[-1:]))})
    separator = declared or max([*"\t;,", *unusual, "|"], key=merit)
    n_known, evenness = merit(separator)
    if not declared and n_known < 2 and evenness < 0.9 and _start_with_tags(start):
        return _Dialect(" ", quotes=False, most_splits=1)
    if not (declared or evenness):
        # Or else it is one column, in whose cells a comma is just a comma.
        separator = " " if _are_spaced_numbers(start) else "\t"
    split = [line for line in start if separator in line]
    spaced = separator == " " or (bool(split) and all(f"{separator} " in line for line in split))
    return _Dialect(separator, len(separator) == 1 and _uses_quotes(lines, separator), spaced)


def _start_with_tags(lines: list[str]) -> bool:
    """Whether each line is its tags, one space and a text, as in "bug|login Cannot sign in"."""
    firsts = [line.partition(" ")[0] for line in lines]
    tags = [tag for first in firsts for tag in re.split("[|,;\uff5c]", first)]
    have_one_space = all(line.strip().count(" ") == 1 for line in lines)
    are_lists = "" not in tags[:-1] and len(tags) > 1.1 * len(lines) and " " in lines[0]
    are_words = len(set(tags)) < len(tags) / 2 and not _are_spaced_numbers(lines)
    return are_words and (have_one_space or are_lists) and "\t" not in "".join(lines)


def _are_spaced_numbers(lines: list[str]) -> bool:
    rows = [line.split() for line in lines if line.strip()]
    rows = rows[len(rows) // 2 :]  # below any title and header
    fields = [field for row in rows for field in row]
    n_numbers = sum(bool(re.fullmatch(r"[-+.]*\d[-+\d.eE]*", field)) for field in fields)
    return len(set(map(len, rows))) == 1 and n_numbers >= len(fields) / 2 >= len(rows)


def _uses_quotes(lines: list[str], separator: str) -> bool:
    """False if the writer knew nothing of quoting, so that a text may well start with a quote."""
    counts = [line.count(separator) for line in lines if not line.isspace()]
    usual = Counter(counts).most_common(1)[0][0] if counts else 0
    # Below any title, such a file has the same number of separators in every line.
    if not usual or set(counts[counts.index(usual) :]) != {usual} or separator == " ":
        return True
    mark = re.escape(separator)
    # A quote that spans a tab or a line of a TSV file would swallow whole fields.
    quoted = r'"(?:[^"\t\r\n]++|"")*+"' if separator == "\t" else _QUOTED
    field = re.compile(rf'(?<![^{mark}\r\n]) *+(?:{quoted}(?![^{mark}\r\n])|(?P<stray>"))')
    return not any(
        match["stray"] for match in field.finditer("".join(x for x in lines if '"' in x))
    )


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
