"""The ways of writing yes and no in a cell."""

import re

import pyarrow.compute as pc

from tagsift.data.tables.table import Column, as_text, is_list

_OPPOSITES = {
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
    "x": "",
    "✓": "",
    "✔": "",
}
YES = set(_OPPOSITES)
NO = {"-1", *_OPPOSITES.values()}
AMOUNT = re.compile(r"[0-9]{1,6}(?:[.,][0-9]*)?|\.[0-9]+")
_NUMERAL = re.compile(r"(?:\+|(-)(?=1))?([01])(?:\.0*|,0)?(?:e[-+]?0+)?")


def answer_of(word: str) -> str:
    """A cell in the form that `YES` and `NO` list: "1" for "1.0", "yes" for "YES"."""
    numeral = _NUMERAL.fullmatch(word.casefold())
    return "".join(numeral.groups("")) if numeral else word.casefold()


def opposite_of(yes: str) -> str:
    no = _OPPOSITES[answer_of(yes)]
    return no.upper() if yes.isupper() else no.title() if yes.istitle() else no


def answer_words(column: Column) -> set[str] | None:
    """The answers in a column that holds nothing but yes, no and blanks; otherwise None."""
    if is_list(column):
        return None
    # The first cells settle it for most columns.
    for part in (column[:20], column):
        unique = pc.unique(part)
        words = set(map(answer_of, as_text(unique[:50]).to_pylist()))
        if len(unique) > 50 or not words <= YES | NO:
            return None
    # "x" and "y" each mean yes beside a no, and -1, 0 and 1 are three answers.
    is_one_sided = len(words - {""}) > 1 and not (words & YES and words & NO - {""})
    return None if is_one_sided or {"-1", "0"} <= words else words
