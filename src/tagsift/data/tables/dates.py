"""Dates and times as people and programs write them."""

import re
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array
from tagsift.data.messages import shown
from tagsift.data.tables.numbers import MISSING, excuse_strays
from tagsift.data.tables.table import Column, Table, distinct, sample

DAY_FIRST, MONTH_FIRST = "day first", "month first"

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:,?[T ] ?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?(?:(?P<hours>[-+]\d\d):?(?P<minutes>\d\d)?)?)?"
)
_DAY_AND_MONTH = re.compile(r"(?:\w+, )?(\d\d?)[-/](\d\d?)[-/]")
_FORMS = [
    re.compile(rf"(?:[a-z]{{3,9}}, )?{date}{_TIME}", re.IGNORECASE | re.ASCII)
    for date in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|(?<=\d\d\.\d\d\.)\d\d)",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark){_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]{_MONTH},?[- /]{_YEAR}",
        rf"{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}",
    )
]


def date_share(column: Column) -> float:
    """How many of a text column's filled cells are dates."""
    cells = [cell for cell in sample(column, 100).to_pylist() if cell.casefold() not in MISSING]
    dates = sum(bool(_parse(cell, DAY_FIRST) or _parse(cell, MONTH_FIRST)) for cell in cells)
    return dates / max(len(cells), 1)


def _proven_orders(column: Column) -> set[str]:
    """What dates such as 25/12/2024 prove about the order of day and month."""
    if pa.types.is_timestamp(column.type):
        return set()
    pairs = map(_DAY_AND_MONTH.match, distinct(column)[0])
    parts = {(int(pair[1]), int(pair[2])) for pair in pairs if pair}
    return {
        DAY_FIRST if first > 12 else MONTH_FIRST for first, other in parts if max(first, other) > 12
    }


def settle_order(table: Table, titles: list[str], trained_order: str | None) -> str | None:
    """The order of day and month in these columns, or None if no cell depends on it.

    Where nothing proves it, it is assumed, with a note: a feature is not worth stopping for.
    """
    proven = {title: _proven_orders(table.columns[title]) for title in titles}
    if len(orders := set().union(*proven.values())) == 1:
        return orders.pop()
    if trained_order:
        return trained_order
    # Semicolons come with decimal commas, from countries that put the day first.
    order = DAY_FIRST if table.separator == ";" else MONTH_FIRST
    for title in titles:
        if not proven[title] and (word := _first_doubtful(table.columns[title])):
            table.notes.append(
                f"In {shown(title)}, dates such as {shown(word)} are read {order}, though nothing "
                "shows the order. If that is wrong, save them as 2024-12-31, or use --ignore."
            )
            return order
    return None


def _first_doubtful(column: Column) -> str | None:
    words = [] if pa.types.is_timestamp(column.type) else distinct(column)[0]
    words = [word for word in words if _DAY_AND_MONTH.match(word)]
    return next((w for w in words if _parse(w, DAY_FIRST) != _parse(w, MONTH_FIRST)), None)


def read_dates(table: Table, title: str, usual_order: str | None) -> Array:
    """Times in UTC, NaT where missing. `usual_order` serves where the column proves none."""
    column = table.columns[title]
    if pa.types.is_timestamp(column.type):
        return column.to_numpy(zero_copy_only=False).astype("M8[s]")
    words, codes = distinct(column)
    order = min(_proven_orders(column), default=usual_order or DAY_FIRST)
    times = [_parse(word, order) for word in words]
    unread = (word for word, time in zip(words, times, strict=True) if time is None)
    excuse_strays(
        table, title, {word for word in unread if word.casefold() not in MISSING}, "a date"
    )
    return np.array(times, dtype="M8[s]")[codes]


def _parse(word: str, order: str) -> datetime | None:
    match = next(filter(None, (form.fullmatch(word) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict("0")
    if "first" in parts:
        pair = parts["first"], parts["other"]
        parts["day"], parts["month"] = pair if order == DAY_FIRST else pair[::-1]
    month = _MONTHS.index(parts["name"].lower()) + 1 if "name" in parts else int(parts["month"])
    year, hour = int(parts["year"]), int(parts["hour"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    sign = -1 if parts["hours"].startswith("-") else 1
    offset = timedelta(hours=int(parts["hours"]), minutes=sign * int(parts["minutes"]))
    try:
        day, minute, second = (int(parts[name]) for name in ("day", "minute", "second"))
        return datetime(year, month, day, hour, minute, second) - offset
    except (ValueError, OverflowError):
        return None
