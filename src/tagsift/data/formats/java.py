"""Quoted text, numbers and dates by Java's rules, to which Weka leaves them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from tagsift.data.formats.numbers import NUMBER

_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_JAVA_NUMBER = re.compile(rf"({NUMBER}|[+-]?nan)[df]?|([+-]?0x[0-9a-f.]+p[+-]?[0-9]+)[df]?", re.I)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONES = {"": 0, "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2}
_ZONES |= {"EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "HST": -10}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}


def unquote(text: str) -> str:
    def unescape(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 8)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    is_quoted = text.startswith(("'", '"'))
    return re.sub(r"\\(?:([0-3]?[0-7]{1,2})|(.))", unescape, text[1:-1]) if is_quoted else text


def read_number(text: str) -> float:
    if not (match := _JAVA_NUMBER.fullmatch(text.strip())):
        raise ValueError(text)
    return float(match[1]) if match[1] else float.fromhex(match[2])


def read_date(text: str, pattern: str) -> float:
    """Seconds since 1970, by a pattern of Java's SimpleDateFormat, or else by ISO 8601."""
    if not pattern:
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    # As in Java, what follows the pattern is passed over.
    if not (match := _date_regex(pattern or "yyyy-MM-dd'T'HH:mm:ss").match(text)):
        raise ValueError(text)
    fields = match.groupdict()
    numbers = {letter: int(field) for letter, field in fields.items() if field.isdecimal()}
    if numbers.keys() & set("wWF") and not numbers.keys() & set("dD"):
        raise ValueError("weeks are numbered by the writer's locale")
    year = numbers.get("y", 1970)
    if len(fields.get("y", "")) == 2 and "yyy" not in pattern.lower():
        year += 2000 if year < 69 else 1900
    month = numbers.get("M", 1)
    if fields.get("M", "").isalpha():
        month = _MONTHS.index(fields["M"][:3].lower()) + 1
    afternoon = ["am", "pm"].index(fields.get("a", "am").lower())
    hour = numbers.get("H", numbers.get("k", numbers.get("h", 0) % 12 + 12 * afternoon) % 24)
    clock = hour, numbers.get("m", 0), numbers.get("s", 0)
    moment = datetime(year, month, numbers.get("d", 1), *clock, tzinfo=UTC)
    if "d" not in numbers:
        moment += timedelta(days=numbers.get("D", 1) - 1)
    if moment.year != year:
        raise ValueError(text)
    offset = int(fields.get("hours") or 0) + int(fields.get("minutes") or 0) / 60
    zone, sign = _ZONES[fields.get("z", "").upper()], -1 if fields.get("sign") == "-" else 1
    return moment.timestamp() - 3600 * (zone + sign * offset) + float("0." + fields.get("S", ""))


@lru_cache
def _date_regex(pattern: str) -> re.Pattern[str]:
    def translate(piece: re.Match[str]) -> str:
        if not piece[1]:
            return re.escape("'" if piece[0] == "''" else re.sub("'(')?", r"\1", piece[0]))
        letter = {"Y": "y", "L": "M", "K": "h"}.get(piece[1], piece[1])
        if letter in "zZX":
            return r"(?P<z>[A-Za-z]*)(?P<sign>[+-]?)(?P<hours>\d{,2}):?(?P<minutes>\d{,2})"
        if letter in "GEa" or (letter == "M" and len(piece[0]) > 2):
            return rf"\s*(?P<{letter}>[A-Za-z]+)"
        # A number's width counts only where the next one follows at once.
        abuts = re.match(r"(?!MMM)[yYMdDHhkKmsS]", pattern[piece.end() :])
        return rf"\s*(?P<{letter}>\d{{{len(piece[0]) if abuts else '1,9'}}})"

    return re.compile(re.sub(r"([A-Za-z])\1*|''|'(?:[^']|'')*'|.", translate, pattern))
