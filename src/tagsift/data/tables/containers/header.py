"""Which of the first rows of a grid is the header, if any is."""

import re
from itertools import pairwise
from typing import NamedTuple

from tagsift.data.tables import names
from tagsift.data.tables.dates import is_date
from tagsift.data.tables.words import MISSING, NO, YES, present

_USUAL = names.TAGS | names.TRUTH | names.ID | names.TEXT
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][-+]?\d+)?")
_AMOUNT = re.compile(r"\W*\d[\d.,]*+\D*")
_FEWEST_ROWS_BELOW = 8


class Row(NamedTuple):
    position: int
    cells: list[str]


class Expected(NamedTuple):
    """The names that a header is likely to hold, by which it is told from a title or from data."""

    # As `names.same` gives them: all the columns that options or a model name, and those of tags.
    given: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    # A model that was trained on a file with no header expects none.
    headerless: bool = False
    # The sheet named in ``--tags Sheet!column``.
    sheet: str | None = None

    def among(self, cells: list[str]) -> int:
        """How many cells of a row are such names."""
        words = {cell.strip() for cell in cells if 0 < len(cell) < 200}
        usual = {w for w in words if re.fullmatch(r"[^\W\d][\w .()-]*", w) and w in _USUAL}
        return sum(word in usual or names.same(word) in self.given for word in words)


def find_start(head: list[Row], expected: Expected) -> int:
    """Which of the first rows is the header, or else the first row of data."""
    counts = [sum(map(bool, map(str.strip, row.cells))) for row in head]
    # Narrow rows that an empty line sets apart from the rest are a title.
    gaps = [b.position - a.position > 1 + "".join(a.cells).count("\n") for a, b in pairwise(head)]
    for at in range(min(len(gaps) - 1, 10)):
        is_narrow = max(counts[: at + 1]) < min(counts[at + 1 : at + 3])
        if gaps[at] and not gaps[at + 1] and is_narrow and expected.among(head[at].cells) < 2:
            return at + 1 + find_start(head[at + 1 :], expected)
    # A header may lack the name of an index column, and a row may have a remark beside it.
    most = max(counts)
    wide = next(at for at, n in enumerate(counts) if n >= max(min(most, 2), most - 1 - most // 4))
    known = [expected.among(row.cells) for row in head[: wide + 10]]
    names_tags = [
        count > 1 and found > 0 and any(cell in names.TAGS for cell in row.cells)
        for row, count, found in zip(head, counts, known, strict=False)
    ]
    best = max(range(len(known)), key=lambda at: (names_tags[at], known[at]))
    signs = [known[best] > 1, names_tags[best]]
    if best <= wide and any(signs):
        return best
    # Data may hold words such as "title" too, so a row below a wide one needs more to show.
    if best > wide and not known[wide] and sum(signs) + (counts[best] > max(counts[:best])) > 1:
        return best
    if len(head[0].cells) == 1 and names.same(head[0].cells[0]) in expected.given:
        return 0
    if not wide or is_header(head[wide:], expected):
        return wide
    # With no header, a text whose second field is empty is a row with no tags.
    is_pair = len(head[wide].cells) == 2
    return next(at for at, n in enumerate(counts) if n > 1 or (is_pair and head[at].cells[1:]))


def is_header(rows: list[Row], expected: Expected) -> bool:
    """A first row is data if its cells are like those below it."""
    first = [cell.strip() for cell in rows[0].cells]
    known = expected.among(first)
    if expected.headerless or known >= 2:
        return known >= 2
    numbers = [cell for cell in first if _NUMBER.fullmatch(cell)]
    # Columns may be named 0, 1, 2 or by year.
    counting = len(numbers) > 1 and all(
        a.isdecimal() and b.isdecimal() and len(a) < 9 and b == str(int(a) + 1)
        for a, b in pairwise(numbers)
    )
    # Among numbers alone, only the names that pandas gives are not data.
    if len(numbers) == len(first):
        counting = counting and first[0] == "0" and len(first) > 2
    # A text beside an empty cell is a row that has no tags.
    is_text = not known and (len(first) == 2 or any(cell.count(" ") > 2 for cell in first))
    # Cells that are values like those below, words that recur below, and cells unlike any below.
    n_values = n_recurring = n_marks = n_unlike = 0
    for offset, cell in enumerate(first):
        below = _under(rows[1:], offset)
        if _NUMBER.fullmatch(cell) or re.fullmatch(r"\d+([, ] ?\d+)+", cell) or is_date(cell):
            n_values += not counting and any(text.lstrip("-+.")[:1].isdecimal() for text in below)
        elif "://" in cell:
            n_values += any("://" in text for text in below)
        elif not cell:
            n_values += offset > 0 and is_text and sum(map(bool, below)) > len(below) / 2
        elif expected.among([cell]):
            continue
        elif len(_pieces(cell) & _pieces(*set(below))) > len(_pieces(cell)) / 2:
            # A column may say yes by repeating its own name.
            n_marks += set(below) == {cell, ""}
            n_recurring += set(below) != {cell, ""}
        else:
            n_unlike += _stands_out(cell, list(filter(None, below)))
    if n_values or (len(numbers) == len(first) > 1 and not counting):
        return known == 1 and len(numbers) == n_values
    return not n_recurring + n_marks or n_unlike > n_recurring or known == 1


def _stands_out(word: str, below: list[str]) -> bool:
    """Whether a word stands over numbers, over longer texts, or over a few words that recur."""
    return len(below) >= _FEWEST_ROWS_BELOW and (
        all(map(_is_value, below))
        or min(cell.count(" ") for cell in below) > word.count(" ")
        or len(_pieces(*below)) < len(below) / 4
    )


def lacks_first_name(header: list[str], rows: list[Row]) -> bool:
    """R and CelebA write no name above the column that names the rows."""
    if {len(row.cells) for row in rows} != {len(header) + 1} or header[0] in names.ID:
        return False
    firsts, before_last, lasts = ({row.cells[at].strip() for row in rows} for at in (0, -2, -1))
    are_more_tags = header[-1] in names.TAGS | names.MAYBE_TAGS and not before_last.isdisjoint(
        lasts
    )
    are_names = len(firsts) == len(rows) > 1 and " " not in "".join(firsts)
    return are_names and lasts != {""} and not are_more_tags


def _under(rows: list[Row], offset: int) -> list[str]:
    return [row.cells[offset].strip() for row in rows if offset < len(row.cells)]


def _pieces(*cells: str) -> set[str]:
    pieces = re.split("[,;|#\uff0c\uff1b\uff5c\u3001]", ",".join(cell[:1000] for cell in cells))
    return {piece.strip(" []'\"").casefold() for piece in pieces} - {""}


def is_second_header(row: Row, below: list[Row]) -> bool:
    """Whether a row gives units or questions: it has words wherever those `below` have values."""
    if row.cells[0].startswith('{"ImportId"'):  # Qualtrics
        return True
    words, n_gaps = [], 0
    for offset, cell in enumerate(map(str.strip, row.cells)):
        if _is_value(cell):
            return False
        cells = present(_under(below, offset))
        is_of_values = len(cells) >= _FEWEST_ROWS_BELOW and all(map(_is_value, cells))
        if is_of_values and cell.casefold() not in MISSING:
            words.append(cell)
        n_gaps += cell.casefold() in MISSING and len(cells) > 0.8 * len(below)
    if any(" " in word and word in names.MAYBE_ID for word in words):
        return True
    # One word in a full row may be a slip in a row of data, and so may "12 kg".
    is_bare = n_gaps >= min(2, len(row.cells) - 1)
    return len(words) + is_bare > 1 and not any(map(_AMOUNT.fullmatch, words))


def _is_value(cell: str) -> bool:
    return bool(cell) and (cell.casefold() in YES | NO or _NUMBER.fullmatch(cell) is not None)
