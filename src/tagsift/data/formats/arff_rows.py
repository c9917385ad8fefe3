"""The rows of an ARFF file, dense or sparse."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.formats import numbers
from tagsift.data.formats.arff_header import QUOTED, Attribute, Header, split_values, unquote
from tagsift.data.formats.contents import first_cell
from tagsift.data.formats.numbers import INDEX, NUMBER
from tagsift.data.messages import shown

_PLAIN_SPARSE = re.compile(rf"\{{(?:{INDEX} {NUMBER}, ?)*{INDEX} {NUMBER}\}}")
_ENTRY = re.compile(rf"\s*+({INDEX})\s++({QUOTED}|[^,{{}}%'\"][^,{{}}%]*+)\s*+(?:,|(?=\}}))")
_SPACED_VALUE = re.compile(rf"\s*+({QUOTED}|[^\s,{{}}%'\"]+)")
_ENDING = re.compile(rf"[\s,]*+(\{{\s*{NUMBER}\s*\}}\s*+)?(?:%.*)?", re.DOTALL)


class Row(NamedTuple):
    """Where each attribute's value lies in a line. A sparse row's entries lie in `braces`."""

    spans: dict[int, tuple[int, int]]
    braces: tuple[int, int] | None
    is_weighted: bool


@dataclass
class Rows:
    cells: Matrix  # CSR if any row is sparse; NaN for '?'
    lines: list[int]
    are_weighted: bool


def read_rows(lines: list[str], header: Header, where: str) -> Rows:
    attributes, width = header.attributes, len(header.attributes)
    all_plain = all(attribute.is_plain for attribute in attributes)
    rows, line_numbers, is_sparse, are_weighted = [], [], [], False
    for index in track(range(header.n_lines, len(lines)), "Reading rows"):
        line = lines[index].strip()
        if not line or line.startswith("%"):
            continue
        values = _read_plain(line, width) if all_plain else None
        if values is None:
            place = f"{where}, line {index + 1}"
            row = split_row(line, width, place)
            cells = [_cell(line[a:b], attributes[i], place) for i, (a, b) in row.spans.items()]
            values = (
                np.array(cells) if row.braces is None else np.c_[list(row.spans), cells].ravel()
            )
            are_weighted |= row.is_weighted
        rows.append(values)
        line_numbers.append(index + 1)
        is_sparse.append(line.startswith("{"))

    if any(is_sparse):
        pairs = [row if done else _to_pairs(row) for row, done in zip(rows, is_sparse, strict=True)]
        matrix = numbers.to_csr(numbers.stack_pairs(pairs), width, line_numbers, where)
    else:
        matrix = np.array(rows).reshape(len(rows), width)
    numbers.refuse_infinity(matrix, line_numbers, where)
    if all_plain:
        _check_nominal(matrix, attributes, line_numbers, where)
    return Rows(matrix, line_numbers, are_weighted)


def split_row(line: str, width: int, place: str) -> Row:
    if line.lstrip().startswith("{"):
        return _split_sparse(line, width, place)
    spans, end = split_values(line)
    if len(spans) == 1 and width > 1:
        spans, end = [], 0
        while match := _SPACED_VALUE.match(line, end):
            spans.append(match.span(1))
            end = match.end()
    # The comma before a weight, or at the end of the line, is not followed by a value.
    if len(spans) == width + 1 and spans[-1][0] == spans[-1][1]:
        spans.pop()
    is_weighted = _read_ending(line, end, place)
    if len(spans) != width:
        raise InputError(
            f"{place}: {len(spans):,} values for {width:,} attributes. "
            "Correct the row, or download the file again if it is cut short."
        )
    return Row(dict(enumerate(spans)), None, is_weighted)


def _split_sparse(line: str, width: int, place: str) -> Row:
    start = end = line.index("{") + 1
    spans = {}
    while match := _ENTRY.match(line, end):
        index, end = int(match[1]), match.end()
        if index >= width or index in spans:
            fault = "given twice" if index in spans else f"past the last attribute, {width - 1}"
            raise InputError(f"{place}: index {index:,} is {fault}. Correct the row.")
        spans[index] = match.start(2), match.start(2) + len(match[2].rstrip())
    if not line[end:].lstrip().startswith("}"):
        raise InputError(
            f"{place}: a sparse row is written {{index value, index value}}, and this one breaks "
            f"off at {shown(line[end:])}. Correct it, or download the file again."
        )
    end = line.index("}", end)
    return Row(spans, (start, end), _read_ending(line, end + 1, place))


def _read_ending(line: str, start: int, place: str) -> bool:
    """Whether the row has a weight. Only that and a comment may follow its values."""
    ending = _ENDING.fullmatch(line, start)
    if ending is None:
        raise InputError(
            f"{place}: {shown(line[start:])} cannot be read. "
            "Close its quote, or quote a value that holds a comma, a brace or a quote."
        )
    return ending[1] is not None


def _read_plain(line: str, width: int) -> Array | None:
    """The fast path, for a row of nothing but numbers."""
    if _PLAIN_SPARSE.fullmatch(line):
        return np.fromstring(line[1:-1].replace(",", " "), sep=" ")
    return numbers.plain_numbers(line.split(",")) if line.count(",") == width - 1 else None


def _to_pairs(values: Array) -> Array:
    stored = np.flatnonzero(values)
    return np.c_[stored, values[stored]].ravel()


def _cell(text: str, attribute: Attribute, place: str) -> float:
    if text == "?":
        return np.nan
    limits.check_cell(len(text), place)
    value = unquote(text)
    if attribute.kind == "string":
        attribute.words.append(value)
        return len(attribute.words) - 1
    if attribute.kind == "nominal" and value in attribute.codes:
        return attribute.codes[value]
    if attribute.kind == "date":
        return _seconds(value, attribute, place)
    if numbers.is_number(value) and (attribute.kind == "numeric" or attribute.is_plain):
        if attribute.kind == "numeric" or float(value) in (0, 1):
            return float(value)
    elif attribute.kind == "numeric" and value.lower() == "nan":
        return np.nan
    raise _misfit(value, attribute, place)


def _seconds(value: str, attribute: Attribute, place: str) -> float:
    try:
        if attribute.date_format:
            moment = datetime.strptime(value, attribute.date_format)
        else:
            moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, re.error):
        raise _misfit(value, attribute, place) from None


def _check_nominal(
    cells: Matrix, attributes: list[Attribute], lines: list[int], where: str
) -> None:
    """The fast path takes any number, also where only 0 and 1 are declared."""
    is_nominal = np.array([attribute.kind == "nominal" for attribute in attributes])
    values, is_nominal = (
        (cells.data, is_nominal[cells.indices]) if sparse.issparse(cells) else (cells, is_nominal)
    )
    wrong = is_nominal & (values != 0) & (values != 1) & ~np.isnan(values)
    if wrong.any():
        value, row, column = first_cell(cells, wrong)
        raise _misfit(f"{value:g}", attributes[column], f"{where}, line {lines[row]}")


def _misfit(value: str, attribute: Attribute, place: str) -> InputError:
    wanted = {"numeric": "a number", "date": "a date in its format"}.get(attribute.kind)
    return InputError(
        f"{place}: {shown(value)} is not {wanted or 'a declared value'}, for the attribute "
        f"{shown(attribute.name)} of line {attribute.line}. Correct it, or write ? for missing."
    )
