"""Which columns are ids, and which of them names the rows."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._spreadsheets import unguard
from tagsift.data.messages import quoted
from tagsift.data.tables import names
from tagsift.data.tables.table import TEXT, Column, Table, as_text, is_list, is_text, sample

_NUMBER_OR_DATE = re.compile(r"[-+$.]*\d[-+\d.:/eETZ%]*|\d+-\w{3}-\d+")


def is_named_id(title: str, column: Column) -> bool:
    if is_list(column):
        return False
    if names.says(names.TAGS, title) or names.says(names.MAYBE_TAGS, title):
        return False
    if title == "#" or re.fullmatch(r"(\w+_)?(uu|gu|u)?id", names.plain(title)):
        return True
    # Other names, such as "key" and "number", need cells that bear them out.
    is_named = any(names.says(kind, title) for kind in (names.ID, names.MAYBE_ID, names.UNNAMED))
    is_named = is_named or title.endswith(" #")
    if not (is_named or names.says(names.ITEM, title)):
        return False
    cells = sample(column).to_pylist()
    if not (is_named or all(map(str.isdecimal, cells))):
        return False
    is_measure = any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", cell) for cell in cells[:50])
    is_prose = any(cell.count(" ") > 1 for cell in cells[:50])
    return len(set(cells)) > max(len(cells) / 2, min(2, len(column) - 1)) and not (
        is_measure or is_prose
    )


def looks_like_id(title: str, table: Table, is_alone: bool) -> bool:
    """Codes that never repeat, or a first column that counts the rows."""
    column = table.columns[title]
    if len(column) < 5 or names.says(names.TEXT, title):
        return False
    if not (is_text(column) or pa.types.is_integer(column.type)):
        return False
    cells = as_text(column[:200]).to_pylist()
    if all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in cells):
        is_first = title == next(iter(table.columns))
        return is_alone and is_first and bool(np.all(np.diff(np.array(cells, dtype=int)) == 1))
    if not all(re.fullmatch(r"[!-~]{1,100}", cell) and "," not in cell for cell in cells):
        return False
    if any(map(_NUMBER_OR_DATE.fullmatch, cells[:5])):
        return all(len(cell) == len(cells[0]) >= 16 and cell.isalnum() for cell in cells)
    are_codes = len(set(map(len, cells))) == 1 or all(re.search(r"\d", cell) for cell in cells)
    return are_codes and len(pc.unique(column)) >= 0.99 * len(column)


def names_a_group(title: str, table: Table, tags: list[str]) -> bool:
    """Whether an id, such as ``shop_id``, is a category: one that many rows share."""
    stem = re.sub(r"_?(uu|gu)?id$", "", names.plain(title))
    # "topic_id" would give away the tags in "topic".
    if not stem or any(names.plain(tag).startswith(stem.removesuffix("y")) for tag in tags[:1]):
        return False
    cells = sample(table.columns[title])
    return 1 < len(pc.unique(cells)) <= len(cells) / 3


def choose_id(titles: list[str], table: Table) -> str | None:
    def rank(title: str) -> tuple[bool, ...]:
        repeats = len(pc.unique(table.columns[title])) < len(table)
        is_unnamed = names.says(names.UNNAMED, title)
        return names.plain(title) != "id", repeats, is_unnamed, not names.says(names.ID, title)

    def names_rows(title: str) -> bool:
        return names.plain(title) == "id" or len(pc.unique(table.columns[title])) > len(table) / 2

    best = min(filter(names_rows, titles), key=rank, default=None)
    # pandas' index counts from 0, which beside row numbers from 1 would only mislead.
    if best and names.says(names.UNNAMED, best):
        return None if all(map(str.isdecimal, sample(table.columns[best]).to_pylist())) else best
    return best


def id_cells(table: Table, title: str) -> list[str]:
    cells = as_text(table.columns[title])
    if pc.all(pc.match_substring_regex(cells, r"^(\d+\.0)?$")).as_py():
        cells = pc.replace_substring(cells, ".0", "")  # pandas' doing, beside a missing id.
    is_guarded = table.separator and pc.any(pc.starts_with(cells, "'")).as_py()
    return list(map(unguard, cells.to_pylist())) if is_guarded else cells.to_pylist()


def read_ids(table: Table, title: str | None) -> list[str]:
    """Each row's id, or none at all. What was found goes into the table's notes."""
    notes = table.notes
    if title is None:
        notes.append("Id: none, so rows go by their number (--id).")
        return []
    notes.append(f"Id: {title!r} (--id).")
    ids = id_cells(table, title)
    if n_blank := ids.count(""):
        notes.append(f"The id is empty in {n_blank:,} of {len(ids):,} rows.")
    cells, counts = pc.value_counts(pa.array(ids, TEXT)).flatten()
    if repeated := list(filter(None, cells.filter(pc.greater(counts, 1)).to_pylist())):
        notes.append(f"Ids repeat ({quoted(repeated, 3)}), so tell those rows apart by number.")
    return ids
