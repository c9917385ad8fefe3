"""The rows of an ARFF file, dense or sparse."""

import math
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.formats import numbers
from tagsift.data.formats.arff_header import Attribute, Header
from tagsift.data.formats.arff_syntax import GAP, read_date, read_number, unquote
from tagsift.data.formats.numbers import INDEX, NUMBER
from tagsift.data.messages import shown

_START = re.compile(r"(?:[\x00- ,]*@data)?\s*", re.IGNORECASE)
_NO_ROW = re.compile(rf"{GAP}(%|$)")
_OPENING, _CLOSING = re.compile(GAP + "{"), re.compile(f"({GAP})}}")
_ENDING = re.compile(rf"{GAP}(\{{{GAP}{NUMBER}[dDfF]?{GAP}\}}{GAP})?(?:%.*)?", re.DOTALL)
_PLAIN_SPARSE = re.compile(rf"\{{(?:{INDEX} {NUMBER}, ?)*{INDEX} {NUMBER}\}}")


class RowSpans(NamedTuple):
    """Where each attribute's value lies in a line. A sparse row's entries lie in `braces`."""

    values: dict[int, tuple[int, int]]
    braces: tuple[int, int] | None
    is_weighted: bool


def read_rows(lines: list[str], header: Header, where: str) -> tuple[Matrix, Array, bool]:
    """The cells (CSR if a row is sparse; NaN for '?'), each row's line, and if any has a weight."""
    attributes, width = header.attributes, len(header.attributes)
    all_plain = all(attribute.is_plain for attribute in attributes)
    is_nominal = np.array([attribute.kind == "nominal" for attribute in attributes])
    # A sparse row omits an attribute's first value, which for {1,0} is yes.
    omitted = {i: 1.0 for i, a in enumerate(attributes) if a.words and a.codes.get(a.words[0])}
    limits.check_memory(24 * len(lines) * len(omitted), where)
    rows, row_lines, is_sparse, are_weighted = [], [], [], False
    for number in track(range(header.data_line, len(lines) + 1), "Reading rows"):
        line = _START.sub("", lines[number - 1], count=1).rstrip()
        if _NO_ROW.match(line):
            continue
        values = _read_plain(line, is_nominal) if all_plain else None
        if values is None:
            at = f"{where}, line {number}"
            row = split_row(line, header, at)
            cells = {i: _cell(line[a:b], attributes[i], at) for i, (a, b) in row.values.items()}
            if row.braces is None:
                values = np.array([*cells.values()])
            else:
                if spelt_out := [i for i in omitted if cells.get(i) == 1]:
                    raise _spelt_out(attributes[spelt_out[0]], where)
                values = np.array([*(omitted | cells).items()]).ravel()
            are_weighted |= row.is_weighted
        rows.append(values)
        row_lines.append(number)
        is_sparse.append(bool(_OPENING.match(line)))

    if any(is_sparse):
        pairs = [row if done else _to_pairs(row) for row, done in zip(rows, is_sparse, strict=True)]
        matrix = numbers.to_csr(numbers.stack_pairs(pairs), width, row_lines, where)
    else:
        matrix = np.array(rows).reshape(len(rows), width)
    numbers.refuse_infinity(matrix, row_lines, where)
    return matrix, np.array(row_lines, int), are_weighted


def split_row(line: str, header: Header, where: str) -> RowSpans:
    width, start = len(header.attributes), len(line) - len(_START.sub("", line, count=1))
    if opening := _OPENING.match(line, start):
        return _split_sparse(line, opening.end(), header, where)
    spans, end = header.dialect.split(line, start)
    # The comma before a weight, or at the end of the line, is not followed by a value.
    if len(spans) == width + 1 and spans[-1][0] == spans[-1][1]:
        spans.pop()
    is_weighted = _read_ending(line, end, where)
    if len(spans) != width:
        raise InputError(
            f"{where}: {len(spans):,} values for {width:,} attributes. Quote a value that holds "
            "a space, write ? for a missing one, or download the file again if it is cut short."
        )
    return RowSpans(dict(enumerate(spans)), None, is_weighted)


def _split_sparse(line: str, start: int, header: Header, where: str) -> RowSpans:
    spans, end, width = {}, start, len(header.attributes)
    while match := header.dialect.entry.match(line, end):
        index, end = int(match[1]), match.end()
        if index >= width or index in spans:
            fault = "given twice" if index in spans else f"past the last attribute, {width - 1}"
            raise InputError(f"{where}: index {index:,} is {fault}. Correct the row.")
        spans[index] = match.span(2)
    if not (closing := _CLOSING.match(line, end)):
        raise InputError(
            f"{where}: a sparse row is written {{index value, index value}}, and this one breaks "
            f"off at {shown(line[end:])}. Correct it, or download the file again."
        )
    return RowSpans(spans, (start, closing.end(1)), _read_ending(line, closing.end(), where))


def _read_ending(line: str, start: int, where: str) -> bool:
    """Whether the row has a weight. Only that and a comment may follow its values."""
    ending = _ENDING.fullmatch(line, start)
    if ending is None:
        raise InputError(
            f"{where}: {shown(line[start:].lstrip(', '))} cannot be read. "
            "Close its quote, or quote a value that holds a comma, a brace or a quote."
        )
    return ending[1] is not None


def _read_plain(line: str, is_nominal: Array) -> Array | None:
    """The fast path, for a sound row of nothing but numbers."""
    with suppress(ValueError, IndexError):
        if _PLAIN_SPARSE.fullmatch(line):
            values = np.fromstring(line[1:-1].replace(",", " "), sep=" ")
            flags = values[1::2][is_nominal[values[::2].astype(int)]]
        elif re.fullmatch(r"[-+0-9.eE \t,]*", line):
            values = np.array(line.split(","), dtype=float)
            flags = values[is_nominal]
        else:
            return None
        return values if set(flags.tolist()) <= {0, 1} else None
    return None


def _to_pairs(values: Array) -> Array:
    stored = np.flatnonzero(values)
    return np.c_[stored, values[stored]].ravel()


def _cell(text: str, attribute: Attribute, where: str) -> float:
    if text == "?":
        return math.nan
    limits.check_cell(len(text), where)
    value = unquote(text)
    if attribute.kind == "string":
        attribute.words.append(value)
        return len(attribute.words) - 1
    if value in attribute.codes:
        return attribute.codes[value]
    with suppress(ValueError, KeyError, OverflowError, re.error):
        if attribute.kind == "date":
            return read_date(value, attribute.date_format)
        number = read_number(value)
        if attribute.kind == "numeric" or (attribute.is_plain and number in (0, 1)):
            return number
    wanted = {"numeric": "a number", "date": "a date in its format"}.get(attribute.kind)
    raise InputError(
        f"{where}: {shown(value)} is not {wanted or 'a declared value'}, for the attribute "
        f"{shown(attribute.name)} of line {attribute.line}. Correct it, or write ? for missing."
    )


def _spelt_out(attribute: Attribute, where: str) -> InputError:
    return InputError(
        f"{where}, line {attribute.line}: a sparse row that omits {shown(attribute.name)} has "
        f"its first value, {attribute.words[0]!r}, by ARFF's rule, yet some rows spell that "
        "out, as if omitted meant absent. If it does, declare the other value first."
    )
