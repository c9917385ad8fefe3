"""Numbers as people type them: decimal commas, groups of thousands, currencies and units."""

import re
import unicodedata
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.messages import quoted, shown
from tagsift.data.tables.table import Column, Values
from tagsift.data.tables.words import YES, answer_of, present

_MARK = "decimal mark"
_CURRENCY = r"(?:[$€£¥₹₩]|USD|EUR|GBP|CHF)"
_UNIT = r"(?:%|°[CF]?|kg|g|mg|km|m|cm|mm|ms|s|min|h|l|ml|Hz|V|W|kWh|kB|MB|GB)"
_NUMBER = re.compile(
    rf"(?P<before>[-+(]? ?{_CURRENCY}? ?[-+]?)"
    r"(?P<digits>[0-9]+(?:[.,' ][0-9]+)*\.?|[.,][0-9]+)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf" ?(?P<unit>{_CURRENCY}|{_UNIT})?(?P<after>[-)]?)"
)
_GROUPED = r"[1-9]\d{{0,2}}(?:[{0}' ]\d{{2,3}})*[{0}' ]\d{{3}}"
_DIGITS = {
    mark: re.compile(rf"(?:\d*|{_GROUPED.format(other)})(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


def is_number(word: str) -> bool:
    return bool(_marks(word))


def excuse_strays(column: Column, strays: list[str], kind: str) -> None:
    """A few cells that are not of their column's `kind` are read as missing, with a note."""
    if not strays:
        return
    table, n_cells = column.table, column.is_in(*strays).sum()
    problem = f"{shown(strays[0])} is not {kind}"
    # A benchmark's matrix that holds a word is damaged.
    if n_cells > len(table) / 10 or table.export.is_matrix:
        remedy = "Mend or empty it, or use --text or --ignore."
        raise column.error(strays[0], f"{problem} like the rest. {remedy}")
    others = f", as are {n_cells - 1:,} more such cells" if n_cells > 1 else ""
    table.notes.append(
        f"{column.locate(strays[0])}: {problem}, and is read as missing{others} (--text, --ignore)."
    )


def guess_key(column: Column) -> str:
    """The name under which a model's conventions keep what was only guessed about a column."""
    return f"guessed for {column.title}"


def unconfirmed_guess(column: Column, guess: str, example: str) -> InputError:
    return InputError(
        f"{column.table.name}, column {column.title!r}: the model's training rows left it open, so "
        f"it guessed that {guess}. These rows are written otherwise. Train again on values such as "
        f"{example}, or give --ignore {column.title!r}."
    )


class NumberReader:
    """Reads a table's columns of numbers, which share a decimal mark where one cannot tell."""

    def __init__(self, columns: list[Column], conventions: dict[str, str]) -> None:
        self._columns, self._conventions = columns, conventions
        self._trained_mark = conventions.get(_MARK)

    def read(self, column: Column) -> Array:
        """Floats, NaN where a cell is missing or infinite."""
        if (guess := self._conventions.get(guess_key(column))) and _shown_marks([column]) - {guess}:
            raise unconfirmed_guess(column, f"{guess!r} is the decimal mark", "1234.5")
        values = None
        with suppress(pa.ArrowException):
            if (plain := self._plainly(column) if column.is_text else column.values) is not None:
                values = plain.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        values = self._read_words(column) if values is None else values
        return np.where(np.isfinite(values), values, np.nan)

    def _plainly(self, column: Column) -> Values | None:
        """The cells as Arrow can read them, if they hold only digits and their decimal mark."""
        cells = column.text()
        marks = {".", ","}.intersection(*filter(None, map(_marks, column[:20].cells())))
        if marks == {"."}:
            self._conventions.setdefault(_MARK, ".")
        elif pc.match_substring(cells, ".").true_count:
            if column.table.separator == ";":
                return None  # 1.234 may be over a thousand.
        elif marks == {","}:
            cells, self._conventions[_MARK] = pc.replace_substring(cells, ",", "."), ","
        return pc.if_else(gaps, None, cells) if (gaps := pc.equal(cells, "")).true_count else cells

    def _read_words(self, column: Column) -> Array:
        words, codes = column.distinct()
        if column.answers() is not None:
            return np.array([answer_of(w) in YES if w else np.nan for w in words], float)[codes]
        marks = {word: _marks(word) for word in present(words)}
        excuse_strays(column, [word for word in marks if not marks[word]], "a number")
        matches = {word: match for word in marks if marks[word] and (match := _match(word))}
        mark = self._choose_mark(column, {word: marks[word] for word in matches})
        units = {m["unit"] or m["before"].strip("-+( "): word for word, m in matches.items()}
        if len(examples := [word for unit, word in units.items() if unit][:2]) > 1:
            remedy = "Convert them to one, or use --text or --ignore."
            raise column.error(examples[1], f"{quoted(examples)} are in different units. {remedy}")
        return np.array([_value(matches.get(word), mark) for word in words], dtype=float)[codes]

    def _choose_mark(self, column: Column, marks: dict[str, set[str]]) -> str:
        witnesses = {min(own): word for word, own in reversed(marks.items()) if len(own) == 1}
        if len(witnesses) > 1:
            first, other = sorted(witnesses.values(), key=list(marks).index)
            problem = f"{shown(other)} and {shown(first)} differ in their decimal mark."
            raise column.error(other, f"{problem} Use one throughout.")
        if witnesses:
            self._conventions[_MARK] = min(witnesses)
            return min(witnesses)
        # All its cells are whole, or like 1,234.
        word = next((w for w in marks if "," in w or "." in w), "")
        separator = column.table.separator
        if not word or len(self._table_marks) == 1:
            return min(self._table_marks) if word else "."
        if self._trained_mark and ("," in word or separator == ";"):
            return self._trained_mark
        # Where semicolons separate, 999 beside 1.234 suggests a point between thousands.
        may_group = separator == ";" and any("." not in other for other in marks)
        if separator == "," or ("." in word and not may_group):
            return "."
        mark = "," if separator == ";" else "."  # Semicolons come with decimal commas.
        self._conventions[_MARK] = self._conventions[guess_key(column)] = mark
        column.table.notes.append(
            f"In {shown(column.title)}, {shown(word)} is read as {_value(_match(word), mark):g}, "
            "since nothing shows the decimal mark (--ignore)."
        )
        return mark

    @cached_property
    def _table_marks(self) -> set[str]:
        return _shown_marks(self._columns)


def _shown_marks(columns: list[Column]) -> set[str]:
    cells = (cell for column in columns if column.is_text for cell in column.sample(200))
    return {min(marks) for marks in map(_marks, cells) if len(marks) == 1}


def _match(word: str) -> re.Match[str] | None:
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).replace("\u2212", "-").replace("\u2019", "'")
    return _NUMBER.fullmatch(word.removeprefix("'")) if len(word) <= 60 else None


def _marks(word: str) -> set[str]:
    """The decimal marks with which `word` is a number."""
    match = _match(word)
    return {mark for mark in ".," if match and _DIGITS[mark].fullmatch(match["digits"])}


def _value(match: re.Match[str] | None, mark: str) -> float:
    if match is None:
        return np.nan
    digits = re.sub(rf"[^0-9{mark}]", "", match["digits"]).replace(",", ".")
    is_negative = "-" in match["before"] or bool(match["after"])
    return float(digits + (match["exponent"] or "")) * (-1 if is_negative else 1)
