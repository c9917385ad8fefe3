"""A list in brackets, as JSON, Python, NumPy, R or a database prints it."""

import re
from functools import cache
from typing import NamedTuple

_BRACKETS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(?:ARRAY)?\[(.*)\]",
        r'\{\s*"choices"\s*:\s*\[(.*)\]\s*\}',
        r"\{(.*)\}",
        r"(?:np\.)?array\(\[(.*)\](?:,\s*dtype=[^()\]]{1,30})?\)",
        r"(?:frozenset|set)\([{\[](.*)[}\]]\)",
        r"(?:frozenset\(|set\(|character\(0)()\)",
        r"c?\((.*)\)",
    )
]
_DOUBLE = r'"(?:[^"\\]|\\.|"")*+"'
_SINGLE = r"'(?:[^'\\]|\\.|'')*+'"
_QUOTED_ITEM = rf"(?:np\.str_\(|[ub])?(?P<quoted>{_DOUBLE}|{_SINGLE})(?:\)(?=\s*(?:,|\Z)))?"
_NUMBER_ITEM = r"np\.\w+\((?P<number>[-\d.]+)\)"
_ALL_SINGLE_QUOTED = re.compile(rf"{_SINGLE}(?:\s*,\s*{_SINGLE})*+")
BROKEN_LIST = re.compile(r"""[\[{]\s*(?:["']|[\[{]\s*["'\d\[\]{}])""")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)


class Item(NamedTuple):
    """A tag, and where it is written in its cell."""

    tag: str
    start: int
    end: int


def bracketed_items(cell: str) -> list[Item] | None:
    """The tags of a cell that is one list in brackets or all in quotes; otherwise None."""
    text = cell.strip()
    if not text or text[-1] not in "]})'":
        return None
    start, end = len(cell) - len(cell.lstrip()), len(cell.rstrip())
    if _ALL_SINGLE_QUOTED.fullmatch(text):
        return _listed(cell, start, end, "]")
    for pattern in _BRACKETS:
        if match := pattern.fullmatch(cell, start, end):
            return _listed(cell, *match.span(1), closing=cell[match.end(1)])
    return None


@cache
def _listed_item_pattern(closing: str, spaced_numbers: bool) -> re.Pattern[str]:
    separators = {"]": ",;"}.get(closing, ",") + (r"\s" if spaced_numbers else "")
    brackets = "()" if closing == ")" else ""
    # A tag may have brackets of its own, as "heating [gas]" has.
    inner = r"""\[[^\W\d][^\[\]"]*+\]|(?<=[\w ])(?:\[[^\[\]"]*+\]|\([^()\[\]"]*+\))"""
    word = rf'(?:{inner}|[^{separators}{brackets}\[\]{{}}"])++'
    bare = rf"""(?<!['"])(?!['"]|: )(?P<bare>{word})(?=[{separators}]|\Z)"""
    return re.compile(
        rf"[{separators}\s]*+(?P<item>{_QUOTED_ITEM}|{_NUMBER_ITEM}|{bare}|\Z)", re.DOTALL
    )


def _listed(cell: str, start: int, end: int, closing: str) -> list[Item] | None:
    spaced_numbers = closing == "]" and re.fullmatch(r"[-\d.\s]*", cell[start:end]) is not None
    pattern = _listed_item_pattern(closing, spaced_numbers)
    matches = []
    while (match := pattern.match(cell, start, end)) and match["item"]:
        matches.append(match)
        start = match.end()
    if match is None:
        return None
    is_code = len(matches) == 1 or any(match["quoted"] for match in matches)
    items = []
    for match in matches:
        written = match["item"].rstrip()
        tag = _unquoted(match["quoted"]).strip() if match["quoted"] else match["number"] or written
        is_null = is_code and closing == "]" and written in ("null", "None", "nan", "NaN")
        if tag and not is_null:
            items.append(Item(tag, match.start("item"), match.start("item") + len(written)))
    return items


def _unquoted(quoted: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        controls = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
        return chr(int(code[1:], 16)) if code[1:] else controls.get(code, code)

    body = quoted[1:-1]
    if "\\" not in body:
        return body.replace(quoted[0] * 2, quoted[0])
    # JSON spells an emoji as two halves, which UTF-16 joins.
    text = _ESCAPE.sub(character, body)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
