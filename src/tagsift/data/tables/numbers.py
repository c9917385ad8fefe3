"""Numbers as people type them: decimal commas, groups of thousands, currencies and units."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.messages import quoted, shown
from tagsift.data.tables.answers import YES, answer_of, answer_words
from tagsift.data.tables.table import TEXT, Column, Table, as_text, distinct, is_text, sample

MISSING = {
    *["", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "\\n", "missing"],
    *["?", "-", "--", "\u2013", "\u2014", ".", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"],
    *["#name?", "#null!", "inf", "-inf", "+inf", "infinity", "-infinity"],
    *["unknown", "tbd", "not available", "(null)", "(blank)", "0000-00-00", "0000-00-00 00:00:00"],
}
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


def number_share(column: Column) -> float:
    """How many of a text column's filled cells look like numbers."""
    cells = [cell for cell in sample(column, 200).to_pylist() if cell.casefold() not in MISSING]
    return sum(bool(_marks(cell)) for cell in cells) / len(cells) if cells else 1.0


def excuse_strays(table: Table, title: str, strays: set[str], kind: str) -> None:
    """A few cells that are not of their column's `kind` are read as missing, with a note."""
    if not strays:
        return
    cells = as_text(table.columns[title])
    lines = np.flatnonzero(pc.is_in(cells, pa.array(strays, TEXT)).to_numpy(zero_copy_only=False))
    message = f"{table.locate(lines[0], title)}: {shown(cells[lines[0]].as_py())} is not {kind}"
    # A benchmark's matrix that holds a word is damaged.
    if len(lines) > len(cells) / 10 or table.export.is_matrix:
        raise InputError(f"{message} like the rest. Mend or empty it, or use --text or --ignore.")
    others = f", as are {len(lines) - 1:,} more such cells" if len(lines) > 1 else ""
    table.notes.append(f"{message}, and is read as missing{others} (--text, --ignore).")


class NumberReader:
    """Reads a table's columns of numbers, which share a decimal mark where one cannot tell."""

    def __init__(self, table: Table, titles: list[str], trained_mark: str | None) -> None:
        self._table = table
        self._titles = titles
        self._trained_mark = trained_mark
        self._shown: set[str] | None = None
        # The decimal mark of the columns that have shown one so far.
        self.mark = trained_mark

    def read(self, title: str) -> Array:
        """Floats, NaN where a cell is missing or infinite."""
        column = self._table.columns[title]
        values = self._read_text(title) if is_text(column) else self._read_typed(title)
        return np.where(np.isfinite(values), values, np.nan)

    def _read_typed(self, title: str) -> Array:
        try:
            return _floats(self._table.columns[title])
        except pa.ArrowException:
            return self._read_text(title)

    def _read_text(self, title: str) -> Array:
        cells = as_text(self._table.columns[title])
        values = self._read_plainly(cells)
        if values is not None:
            return values
        words, codes = distinct(cells)
        if answer_words(cells) is not None:
            return np.array([answer_of(w) in YES if w else np.nan for w in words], float)[codes]
        numbers = [word for word in words if word.casefold() not in MISSING]
        strays = {word for word in numbers if not _marks(word)}
        excuse_strays(self._table, title, strays, "a number")
        numbers = [word for word in numbers if word not in strays]
        mark = self._choose_mark(title, numbers)
        self._check_units(title, numbers)
        parsed = {word: _value(word, mark) for word in numbers}
        return np.array([parsed.get(word, np.nan) for word in words], dtype=float)[codes]

    def _read_plainly(self, cells: Column) -> Array | None:
        """The quick way, for a column that holds only digits and its decimal mark."""
        start = set(cells[:20].to_pylist())
        marks = {".", ","}.intersection(*filter(None, map(_marks, start)))
        if marks == {"."}:
            self.mark = self.mark or "."
        elif pc.any(pc.match_substring(cells, ".")).as_py():
            if self._table.separator == ";":
                return None  # 1.234 may be over a thousand.
        elif marks == {","}:
            cells, self.mark = pc.replace_substring(cells, ",", "."), ","
        is_empty = pc.equal(cells, "")
        try:
            return _floats(pc.if_else(is_empty, None, cells) if is_empty.true_count else cells)
        except pa.ArrowException:
            return None

    def _choose_mark(self, title: str, words: list[str]) -> str:
        possible, witness = {".", ","}, ""
        for word in words:
            marks = _marks(word)
            if not marks & possible:
                raise InputError(
                    f"{self._table.locate_text(word, title)}: {shown(word)} and "
                    f"{shown(witness)} differ in their decimal mark. Use one throughout."
                )
            if marks < possible:
                possible, witness = marks, word
        if len(possible) == 1:
            self.mark = possible.pop()
            return self.mark
        doubtful = next((word for word in words if "," in word or "." in word), None)
        return "." if doubtful is None else self._settle(title, doubtful, words)

    def _settle(self, title: str, word: str, words: list[str]) -> str:
        """The decimal mark of a column whose cells are all like 1,234."""
        if self._shown is None:
            columns = (self._table.columns[title] for title in self._titles)
            cells = (c for col in columns if is_text(col) for c in sample(col, 200).to_pylist())
            self._shown = {min(marks) for marks in map(_marks, cells) if len(marks) == 1}
        if len(self._shown) == 1:
            return min(self._shown)
        if self._trained_mark and ("," in word or self._table.separator == ";"):
            return self._trained_mark
        # Where semicolons separate, 999 beside 1.234 suggests a point between thousands.
        may_group = self._table.separator == ";" and any("." not in other for other in words)
        if self._table.separator == "," or ("." in word and not may_group):
            return "."
        # A feature is not worth stopping for. Semicolons come with decimal commas.
        self.mark = "," if self._table.separator == ";" else "."
        self._table.notes.append(
            f"In {shown(title)}, {shown(word)} is read as {_value(word, self.mark):g}, though its "
            "mark may be for decimals or thousands. If that is wrong, save the numbers without "
            "marks for thousands, or use --ignore."
        )
        return self.mark

    def _check_units(self, title: str, words: list[str]) -> None:
        units = {
            match["unit"] or match["before"].strip("-+( "): word
            for word in words
            if (match := _match(word))
        }
        first, *others = [word for unit, word in units.items() if unit] or [""]
        if others:
            raise InputError(
                f"{self._table.locate_text(others[0], title)}: {quoted([first, others[0]])} are in "
                "different units. Convert them to one, or use --text or --ignore."
            )


def _floats(column: Column) -> Array:
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _match(word: str) -> re.Match[str] | None:
    if len(word) > 60:
        return None
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).replace("\u2212", "-").replace("\u2019", "'")
    return _NUMBER.fullmatch(word.removeprefix("'"))


def _marks(word: str) -> set[str]:
    """The decimal marks with which `word` is a number."""
    match = _match(word)
    return {mark for mark in ".," if match and _DIGITS[mark].fullmatch(match["digits"])}


def _value(word: str, mark: str) -> float:
    match = _match(word)
    assert match is not None
    digits = re.sub(rf"[^0-9{mark}]", "", match["digits"]).replace(",", ".")
    is_negative = "-" in match["before"] or bool(match["after"])
    return float(digits + (match["exponent"] or "")) * (-1 if is_negative else 1)
