"""The header of an ARFF file."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from tagsift._errors import InputError
from tagsift.data.formats.arff_syntax import GAP, QUOTED, Dialect, unquote
from tagsift.data.messages import shown

_YES_AND_NO = [("0", "1"), ("-1", "1"), ("-1", "+1"), ("0.0", "1.0"), ("no", "yes"), ("n", "y")]
_YES_AND_NO += [("false", "true"), ("f", "t")]


@dataclass(eq=False)
class Attribute:
    """A column. Its cells are held as floats: 0 or 1 for no or yes, else an index of `words`."""

    name: str
    kind: Literal["numeric", "nominal", "string", "date"]
    line: int
    words: list[str] = field(default_factory=list)
    date_format: str = ""

    @cached_property
    def codes(self) -> dict[str, int]:
        declared = set(self.words)
        return {w: code for code, w in enumerate(self.no_and_yes or self.words) if w in declared}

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


class Header(NamedTuple):
    relation: str
    attributes: list[Attribute]
    data_line: int
    dialect: Dialect


def read_header(lines: list[str], dialect: Dialect, where: str) -> Header:
    relation, attributes = "", dict[str, Attribute]()
    for number, line in enumerate(lines, 1):
        line = re.sub(f"^{GAP}", "", line).rstrip()
        keyword = line.lower()
        if not line or line.startswith("%"):
            continue
        if keyword.startswith("@relation"):
            relation = line[len("@relation") :]
        elif keyword.startswith("@attribute"):
            attribute = _read_attribute(line, number, dialect, f"{where}, line {number}")
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise InputError(
                    f"{where}, line {number}: a second attribute is named "
                    f"{shown(attribute.name)}. Rename one."
                )
        elif re.match(r"@data\b", keyword) and attributes:
            return Header(relation, list(attributes.values()), number, dialect)
        else:
            raise InputError(
                f"{where}, line {number}: {shown(line)} is out of place. An ARFF file has "
                "@relation, its @attribute lines, and then @data."
            )
    raise InputError(
        f"{where}, line {len(lines)}: the file ends before @data. "
        "It may be cut short: download it again."
    )


def _read_attribute(line: str, number: int, dialect: Dialect, where: str) -> Attribute:
    match = re.match(rf"@attribute\b{GAP}({QUOTED}|{dialect.name}){GAP}(.*)", line, re.IGNORECASE)
    name, declared = (unquote(match[1]), match[2]) if match else ("", "")
    declared = re.sub(r"""^(['"])(\w+)\1""", r"\2", declared)
    kind = re.split(r"\W", declared.lower(), maxsplit=1)[0]
    spans, end = dialect.split(declared, len(kind) or 1)
    words = [unquote(declared[start:stop]) for start, stop in spans if start < stop]
    if declared.startswith("{"):
        if re.match(GAP + "}", declared[end:]):
            return Attribute(name, "nominal", number, list(dict.fromkeys(words)))
    elif kind in ("numeric", "real", "integer"):
        return Attribute(name, "numeric", number)
    elif kind == "string":
        # Code 0 is what a sparse row omits.
        return Attribute(name, "string", number, [""])
    elif kind == "date":
        return Attribute(name, "date", number, date_format=" ".join(words))
    elif kind == "relational":
        raise InputError(f"{where}: relational attributes cannot be read. Flatten them in Weka.")
    raise InputError(
        f"{where}: {shown(line)} is malformed. Write @attribute, a name (quoted if it has "
        "spaces), and numeric, string, date or {a,b}."
    )
