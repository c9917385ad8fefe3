"""The text of an ARFF file: its header, and its dense or sparse rows."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.formats.java import read_date, read_number, unquote
from tagsift.data.formats.numbers import INDEX, NUMBER, finite, to_csr
from tagsift.data.messages import shown

if TYPE_CHECKING:
    from tagsift.data.features import ColumnKind

_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_GAP = r"[\x00- ,]*+"
# A dialect is the pattern of one value. For Weka, commas and blanks are the same, in any number.
WEKA = re.compile(rf"{_GAP}({_QUOTED}|[^\x00- ,{{}}%'\"]++)")
# As scripts write it: only a comma ends a value, which may be empty or hold blanks.
COMMAS = re.compile(rf"\s*+({_QUOTED}|(?!['\"])[^,{{}}%]*[^\s,{{}}%]|(?=,))\s*+(?:,|(?![^{{}}%]))")
_INDEX = re.compile(rf"{_GAP}\+?({INDEX})\b")
_START = re.compile(rf"(?:{_GAP}@data)?\s*+(?P<brace>{_GAP}\{{)?", re.IGNORECASE)
_ENDING = re.compile(rf"{_GAP}(\{{{_GAP}{NUMBER}[dDfF]?{_GAP}\}}{_GAP})?(?:%.*)?", re.DOTALL)
_PLAIN_SPARSE = re.compile(rf"\{{(?:{INDEX} {NUMBER}, ?)*{INDEX} {NUMBER}\}}")
_NO_AND_YES = [("0", "1"), ("-1", "1"), ("-1", "+1"), ("0.0", "1.0"), ("no", "yes"), ("n", "y")]
_NO_AND_YES += [("false", "true"), ("f", "t")]


@dataclass(eq=False)
class Attribute:
    """A column. Its cells are held as floats: 0 or 1 for no or yes, else an index of `words`."""

    name: str
    kind: "ColumnKind"
    line: int
    words: list[str] = field(default_factory=list)
    date_format: str = ""

    @cached_property
    def no_and_yes(self) -> tuple[str, str] | None:
        """How this attribute spells absent and present, if it can be a label."""
        if self.kind != "category":
            return ("0", "1") if self.kind == "number" else None
        spelt = {word.lower(): word for word in self.words}
        for no, yes in _NO_AND_YES:
            if len(spelt) == len(self.words) and spelt.keys() <= {no, yes}:
                return spelt.get(no, no), spelt.get(yes, yes)
        return None

    @cached_property
    def codes(self) -> dict[str, int]:
        declared = set(self.words)
        return {w: code for code, w in enumerate(self.no_and_yes or self.words) if w in declared}

    @property
    def is_plain(self) -> bool:
        """Whether a cell's text is the very number that is held for it."""
        return self.kind == "number" or self.words == ["0", "1"]

    def read(self, text: str, where: str) -> float:
        if text == "?":
            return math.nan
        limits.check_cell(len(text), where)
        value = unquote(text)
        if self.kind == "text":
            self.words.append(value)
            return len(self.words) - 1
        if value in self.codes:
            return self.codes[value]
        with suppress(ValueError, KeyError, OverflowError, re.error):
            if self.kind == "date":
                return read_date(value, self.date_format)
            number = read_number(value)
            if self.kind == "number" or (self.is_plain and number in (0, 1)):
                return number
        wanted = {"number": "a number", "date": "a date in its format"}.get(self.kind)
        raise InputError(
            f"{where}: {shown(value)} is not {wanted or 'a declared value'}, for the attribute "
            f"{shown(self.name)} of line {self.line}. Correct it, or write ? for missing."
        )


class Arff:
    """A file's header, and the reader of its rows in one dialect."""

    def __init__(self, lines: list[str], dialect: re.Pattern[str], where: str) -> None:
        self._dialect, self._where = dialect, where
        self.relation, self.are_weighted = "", False
        self.attributes: list[Attribute] = []
        self.columns: dict[str, int] = {}
        for number, line in enumerate(lines, 1):
            line = re.sub(f"^{_GAP}", "", line).rstrip()
            if line.lower().startswith("@relation"):
                self.relation = line[len("@relation") :]
            elif line.lower().startswith("@attribute"):
                self.attributes.append(self._read_attribute(line, number))
            elif re.match(r"@data\b", line.lower()) and self.attributes:
                self._data_line = number
                return
            elif line and not line.startswith("%"):
                raise InputError(
                    f"{where}, line {number}: {shown(line)} is out of place. An ARFF file has "
                    "@relation, its @attribute lines, and then @data."
                )
        raise InputError(
            f"{where}, line {len(lines)}: the file ends before @data. Download or save it again."
        )

    def _read_attribute(self, line: str, number: int) -> Attribute:
        where = f"{self._where}, line {number}"
        bare = r"[^\s,{]+" if self._dialect is WEKA else r"[^\s{]+"
        match = re.match(rf"(?i)@attribute\b{_GAP}({_QUOTED}|{bare}){_GAP}['\"]?(\w*)['\"]?", line)
        name, kind, end = (
            (unquote(match[1]), match[2].lower(), match.end()) if match else ("", "", 0)
        )
        if self.columns.setdefault(name, len(self.attributes)) < len(self.attributes):
            raise InputError(f"{where}: a second attribute is named {shown(name)}. Rename one.")
        is_nominal = not kind and line.startswith("{", end)
        spans, end = self._split(line, end + is_nominal)
        words = [unquote(line[start:stop]) for start, stop in spans if start < stop]
        if is_nominal and re.match(_GAP + "}", line[end:]):
            return Attribute(name, "category", number, list(dict.fromkeys(words)))
        if kind in ("numeric", "real", "integer"):
            return Attribute(name, "number", number)
        if kind == "string":
            # Code 0 is what a sparse row omits.
            return Attribute(name, "text", number, [""])
        if kind == "date":
            return Attribute(name, "date", number, date_format=" ".join(words))
        if kind == "relational":
            raise InputError(f"{where}: relational attributes are not read. Flatten them in Weka.")
        raise InputError(
            f"{where}: {shown(line)} is malformed. Write @attribute, a name (quoted if it has "
            "spaces), and numeric, string, date or {a,b}."
        )

    def read_rows(self, lines: list[str]) -> tuple[Matrix, Array]:
        """The cells (CSR if a row is sparse; NaN for '?'), and each row's line."""
        attributes, where, width = self.attributes, self._where, len(self.attributes)
        all_plain = all(attribute.is_plain for attribute in attributes)
        is_nominal = np.array([attribute.kind == "category" for attribute in attributes])
        # A sparse row omits an attribute's first value, which for {1,0} is yes.
        omitted = {i: 1.0 for i, a in enumerate(attributes) if a.words and a.codes.get(a.words[0])}
        limits.check_memory(24 * len(lines) * len(omitted), where)
        rows: dict[int, Array] = {}
        for number in track(range(self._data_line, len(lines) + 1), "Reading rows"):
            line = lines[number - 1].strip()
            if all_plain and (values := _read_plain(line, is_nominal)) is not None:
                rows[number] = values
            elif not re.match(rf"(?i)({_GAP}@data)?\s*{_GAP}(%|$)", line):
                rows[number] = self._read_row(line, omitted, f"{where}, line {number}")
        numbers, found = list(rows), list(rows.values())
        if all(row.ndim == 1 for row in found):
            return finite(np.reshape(found, (-1, width)), numbers, where), np.array(numbers, int)
        pairs = [r if r.ndim == 2 else np.c_[np.flatnonzero(r), r[r != 0]] for r in found]
        return to_csr([row.ravel() for row in pairs], width, numbers, where), np.array(numbers)

    def _read_row(self, line: str, omitted: dict[int, float], where: str) -> Array:
        """A dense row's values, or a sparse row's pairs of an index and a value."""
        spans, braces = self._split_row(line, where)
        cells = {i: self.attributes[i].read(line[a:b], where) for i, (a, b) in spans.items()}
        if braces is None:
            return np.array([*cells.values()], float)
        if doubtful := next((self.attributes[i] for i in omitted if cells.get(i) == 1), None):
            raise InputError(
                f"{self._where}, line {doubtful.line}: a sparse row that omits "
                f"{shown(doubtful.name)} has its first value, {doubtful.words[0]!r}, by ARFF's "
                "rule, yet some rows spell that out. If omitted means absent, declare that first."
            )
        return np.reshape([*(omitted | cells).items()], (-1, 2))

    def rewrite_row(self, line: str, values: dict[int, str]) -> str:
        """The line with new `values` in some columns."""
        spans, braces = self._split_row(line.rstrip(), self._where)
        if braces is None:
            for column in sorted(values, reverse=True):
                line = line[: spans[column][0]] + values[column] + line[spans[column][1] :]
            return line
        entries = {column: line[start:end] for column, (start, end) in spans.items()} | values
        for column, value in values.items():
            if value == (self.attributes[column].words or ["0"])[0]:
                del entries[column]
        comma = ", " if re.search(r", \d", line) else ","
        inside = comma.join(f"{column} {entries[column]}" for column in sorted(entries))
        return line[: braces.start] + inside + line[braces.stop :]

    def _split_row(self, line: str, where: str) -> tuple[dict[int, tuple[int, int]], slice | None]:
        """Where each column's value lies in a line, and the inside of a sparse row's braces."""
        opening, width = _START.match(line), len(self.attributes)
        assert opening is not None
        if opening["brace"]:
            spans, end = self._split_sparse(line, opening.end(), where)
            braces, end = slice(opening.end(), end), end + 1
        else:
            found, end = self._split(line, opening.end())
            if self._dialect is COMMAS and len(found) < width and line[:end].endswith(","):
                found.append((end, end))
            spans, braces = dict(enumerate(found)), None
        if not (ending := _ENDING.fullmatch(line, end)):
            raise InputError(
                f"{where}: {shown(line[end:].lstrip(', '))} cannot be read. "
                "Close its quote, or quote a value that holds a comma, a brace or a quote."
            )
        self.are_weighted |= bool(ending[1])
        if braces is None and len(spans) != width:
            raise InputError(
                f"{where}: {len(spans):,} values for {width:,} attributes. Quote a value that "
                "holds a space, write ? for a missing one, or download the whole file again."
            )
        return spans, braces

    def _split(self, line: str, end: int) -> tuple[list[tuple[int, int]], int]:
        """The spans of the values from `end` on, and where they end."""
        spans = []
        while value := self._dialect.match(line, end):
            spans.append(value.span(1))
            end = value.end()
        return spans, end

    def _split_sparse(self, line: str, end: int, where: str) -> tuple[dict[int, tuple], int]:
        """The spans of the values by their index, and the place of the closing brace."""
        spans, last = {}, len(self.attributes) - 1
        while (key := _INDEX.match(line, end)) and (value := self._dialect.match(line, key.end())):
            index, end = int(key[1]), value.end()
            if index > last or index in spans:
                fault = "given twice" if index in spans else f"past the last attribute, {last}"
                raise InputError(f"{where}: index {index:,} is {fault}. Correct the row.")
            spans[index] = value.span(1)
        if not re.match(_GAP + "}", line[end:]):
            raise InputError(
                f"{where}: a sparse row is written {{index value, index value}}, and this one "
                f"breaks off at {shown(line[end:])}. Correct it, or download the file again."
            )
        return spans, line.index("}", end)


def _read_plain(line: str, is_nominal: Array) -> Array | None:
    """The fast path, for a sound row of nothing but numbers."""
    with suppress(ValueError, IndexError):
        if _PLAIN_SPARSE.fullmatch(line):
            values = np.fromstring(line[1:-1].replace(",", " "), sep=" ").reshape(-1, 2)
            flags = values[is_nominal[values[:, 0].astype(int)], 1]
        elif re.fullmatch(r"[-+0-9.eE \t,]*", line):
            values = np.array(line.split(","), dtype=float)
            flags = values[is_nominal]
        else:
            return None
        return values if set(flags.tolist()) <= {0, 1} else None
    return None
