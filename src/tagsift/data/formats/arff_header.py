"""The header of an ARFF file, and the quoting that it shares with the rows."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tagsift._errors import InputError
from tagsift.data.messages import shown

QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_VALUE = re.compile(rf"\s*+({QUOTED}|(?!['\"])[^,{{}}%]*)\s*+")
_DECLARATION = re.compile(rf"\s*@attribute\s+({QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_YES_AND_NO = [("0", "1"), ("-1", "1"), ("-1", "+1"), ("0.0", "1.0"), ("no", "yes"), ("n", "y")]
_YES_AND_NO += [("false", "true"), ("f", "t")]


@dataclass(eq=False)
class Attribute:
    """A column. Its cells are held as floats: a nominal or a string one indexes `words`."""

    name: str
    kind: Literal["numeric", "nominal", "string", "date"]
    line: int
    words: list[str] = field(default_factory=list)
    date_format: str = ""

    @cached_property
    def codes(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.words)}

    @property
    def is_plain(self) -> bool:
        """Whether a cell's text is the very number that is held for it."""
        return self.kind == "numeric" or self.words == ["0", "1"]

    @cached_property
    def no_and_yes(self) -> tuple[str, str] | None:
        """How this attribute spells absent and present, if it can be a label."""
        if self.kind != "nominal":
            return ("0", "1") if self.kind == "numeric" else None
        spelt = {word.lower(): word for word in self.words}
        for no, yes in _YES_AND_NO:
            if len(spelt) == len(self.words) and spelt.keys() <= {no, yes}:
                return spelt.get(no, no), spelt.get(yes, yes)
        return None


@dataclass
class Header:
    relation: str
    attributes: list[Attribute]
    n_lines: int


def read_header(lines: list[str], where: str) -> Header:
    relation, attributes = "", dict[str, Attribute]()
    for number, line in enumerate(map(str.strip, lines), 1):
        keyword = line.lower()
        if not line or line.startswith("%"):
            continue
        if keyword.startswith("@relation"):
            relation = line[len("@relation") :]
        elif keyword.startswith("@attribute"):
            attribute = _read_attribute(line, number, f"{where}, line {number}")
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise InputError(
                    f"{where}, line {number}: a second attribute is named "
                    f"{shown(attribute.name)}. Rename one."
                )
        elif re.fullmatch(r"@data\s*(%.*)?", keyword) and attributes:
            return Header(relation, list(attributes.values()), number)
        else:
            raise InputError(
                f"{where}, line {number}: {shown(line)} is out of place. An ARFF file has "
                "@relation, its @attribute lines, and then @data."
            )
    raise InputError(
        f"{where}, line {len(lines)}: the file ends before @data. "
        "It may be cut short: download it again."
    )


def split_values(line: str, start: int = 0) -> tuple[list[tuple[int, int]], int]:
    """The spans of the comma-separated values from `start`, and where they end."""
    spans = []
    while match := _VALUE.match(line, start):
        spans.append((match.start(1), match.start(1) + len(match[1].rstrip())))
        start = match.end()
        if not line.startswith(",", start):
            break
        start += 1
    return spans, start


def unquote(text: str) -> str:
    if not text.startswith(("'", '"')):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])


def _read_attribute(line: str, number: int, place: str) -> Attribute:
    match = _DECLARATION.match(line)
    name, declared = (unquote(match[1]), match[2]) if match else ("", "")
    kind = re.split(r"[\s%\[(]", declared.lower(), maxsplit=1)[0]
    if declared.startswith("{"):
        spans, end = split_values(declared, 1)
        if declared.startswith("}", end):
            words = dict.fromkeys(unquote(declared[a:b]) for a, b in spans if a < b)
            return Attribute(name, "nominal", number, list(words))
    elif kind in ("numeric", "real", "integer"):
        return Attribute(name, "numeric", number)
    elif kind == "string":
        # Code 0 is what a sparse row omits.
        return Attribute(name, "string", number, [""])
    elif kind == "date":
        spans, _ = split_values(declared, len(kind))
        pattern = unquote(declared[slice(*spans[0])]) if spans else ""
        return Attribute(name, "date", number, date_format=_strptime_format(pattern))
    elif kind == "relational":
        raise InputError(f"{place}: relational attributes cannot be read. Flatten them in Weka.")
    raise InputError(
        f"{place}: {shown(line)} is malformed. Write @attribute, a name (quoted if it has "
        "spaces), and numeric, string, date or {a,b}."
    )


def _strptime_format(pattern: str) -> str:
    """ARFF describes dates with Java's letters. An empty format means ISO 8601."""
    longest = {"yyyy": "%Y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "%": "%%"}
    letters = dict(zip("yMdHhmsSaEZXz", "ymdHIMSfpazzZ", strict=True))

    def translate(match: re.Match[str]) -> str:
        text = match[0]
        if text.startswith("'"):
            return text[1:-1].replace("%", "%%")
        return longest.get(text) or (f"%{letters[text[0]]}" if text[0] in letters else text)

    return re.sub(r"'[^']*'|%|([A-Za-z])\1*", translate, pattern)
