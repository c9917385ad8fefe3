"""Dates and times as people and programs write them."""

import re
from datetime import datetime, timedelta
from itertools import islice

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array
from tagsift.data.messages import shown
from tagsift.data.tables.numbers import excuse_strays, guess_key, unconfirmed_guess
from tagsift.data.tables.table import Column
from tagsift.data.tables.words import present

DAY_FIRST, MONTH_FIRST = "day first", "month first"
_ORDER = "date order"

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


def is_date(word: str) -> bool:
    return bool(_parse(word, DAY_FIRST) or _parse(word, MONTH_FIRST))


def settle_order(columns: list[Column], conventions: dict[str, str]) -> str:
    """The order of day and month: as the cells prove it, as a model learnt it, or else guessed.

    A guess is the same for all rows, so it does no harm until other rows are read with the model.
    """
    # Stored times prove nothing, so a few of them are enough.
    words = {c: present((c if c.is_text else c[:1000]).distinct()[0]) for c in columns}
    proven = {column: _proven_orders(cells) for column, cells in words.items()}
    if len(orders := set().union(*proven.values())) == 1:
        conventions[_ORDER] = orders.pop()
    is_open = _ORDER not in conventions
    for column, cells in words.items():
        doubtful = list(filter(_DAY_AND_MONTH.match, cells))
        if cells and (guess := conventions.get(guess_key(column))):
            if not doubtful or (proven[column] or {conventions[_ORDER]}) != {guess}:
                raise unconfirmed_guess(column, f"dates are written {guess}", "2024-12-31")
        elif is_open and not proven[column]:
            unclear = (w for w in doubtful if _parse(w, DAY_FIRST) != _parse(w, MONTH_FIRST))
            for word in islice(unclear, 1):
                # Semicolons come with decimal commas, from countries that put the day first.
                order = DAY_FIRST if column.table.separator == ";" else MONTH_FIRST
                conventions[_ORDER] = conventions[guess_key(column)] = order
                column.table.notes.append(
                    f"In {shown(column.title)}, dates such as {shown(word)} are read {order}, "
                    "since nothing shows the order (--ignore)."
                )
    return conventions.get(_ORDER, DAY_FIRST)


def read(column: Column, usual_order: str) -> Array:
    """Times in UTC, NaT where missing. `usual_order` serves where the column proves none."""
    if pa.types.is_timestamp(column.values.type):
        return column.values.to_numpy(zero_copy_only=False).astype("M8[s]")
    words, codes = column.distinct()
    order = min(_proven_orders(words), default=usual_order)
    times = [_parse(word, order) for word in words]
    unread = [word for word, time in zip(words, times, strict=True) if time is None]
    excuse_strays(column, present(unread), "a date")
    return np.array(times, dtype="M8[s]")[codes]


def _proven_orders(words: list[str]) -> set[str]:
    """What dates such as 25/12/2024 prove about the order of day and month."""
    pairs = {(int(pair[1]), int(pair[2])) for pair in map(_DAY_AND_MONTH.match, words) if pair}
    return {DAY_FIRST if pair[0] > 12 else MONTH_FIRST for pair in pairs if max(pair) > 12}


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
