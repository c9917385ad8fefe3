"""The ways of writing yes, no and nothing in a cell."""

import re

OPPOSITES = {
    "1": "0",
    "yes": "no",
    "y": "n",
    "true": "false",
    "t": "f",
    "checked": "unchecked",
    "wahr": "falsch",
    "vrai": "faux",
    "verdadero": "falso",
    "ja": "nein",
    "oui": "non",
    "sí": "no",
    "si": "no",
    **dict.fromkeys("x✓✔", ""),
}
YES = set(OPPOSITES)
NO = {"-1", *OPPOSITES.values()}
MISSING = {
    *["", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "\\n", "missing"],
    *["?", "-", "--", "\u2013", "\u2014", ".", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"],
    *["#name?", "#null!", "inf", "-inf", "+inf", "infinity", "-infinity"],
    *["unknown", "tbd", "not available", "(null)", "(blank)", "0000-00-00", "0000-00-00 00:00:00"],
}
NOTHING = re.compile(
    r"(?i)[\W_]*(?:none|nothing|null|nil|nan|n/?a|pad|empty|blank|un(?:tagged|labell?ed)"
    r"|no[ _-]?(?:tag|label)s?)[\W_]*|[-\u2013\u2014.]+"
)
AMOUNT = re.compile(r"[0-9]{1,6}(?:[.,][0-9]*)?|\.[0-9]+")
_NUMERAL = re.compile(r"(?:\+|(-)(?=1))?([01])(?:\.0*|,0)?(?:e[-+]?0+)?")


def answer_of(word: str) -> str:
    """A cell in the form that `YES` and `NO` list: "1" for "1.0", "yes" for "YES"."""
    numeral = _NUMERAL.fullmatch(word.casefold())
    return "".join(numeral.groups("")) if numeral else word.casefold()


def are_sentences(cells: list[str]) -> bool:
    return sum(cell.endswith(tuple(".?!\u3002\uff01\uff1f")) for cell in cells) > len(cells) / 2


def present(words: list[str]) -> list[str]:
    return [word for word in words if word.casefold() not in MISSING]
