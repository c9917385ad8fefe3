"""Which columns are ids, and which of them names the rows."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagsift._spreadsheets import unguard
from tagsift.data.messages import quoted
from tagsift.data.tables import names
from tagsift.data.tables.table import TEXT, Column, Table

_NUMBER_OR_DATE = re.compile(r"[-+$.]*\d[-+\d.:/eETZ%]*|\d+-\w{3}-\d+")


def is_named_id(column: Column) -> bool:
    title = column.title
    if column.is_list or title in names.TAGS | names.MAYBE_TAGS:
        return False
    if title == "#" or re.fullmatch(r"(\w+_)?(uu|gu|u)?id", names.plain(title)):
        return True
    # Other names, such as "key" and "number", need cells that bear them out.
    is_named = title in names.ID | names.MAYBE_ID | names.UNNAMED or title.endswith(" #")
    if not (is_named or (title in names.ITEM and all(map(str.isdecimal, column.sample())))):
        return False
    cells = column.sample()
    is_measure = any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", cell) for cell in cells[:50])
    is_prose = any(cell.count(" ") > 1 for cell in cells[:50])
    is_varied = len(set(cells)) > max(len(cells) / 2, min(2, len(column.table) - 1))
    return is_varied and not (is_measure or is_prose)


def looks_like_id(column: Column, is_alone: bool) -> bool:
    """Codes that never repeat, or a first column that counts the rows."""
    table, is_plain = column.table, column.is_text or pa.types.is_integer(column.values.type)
    if len(table) < 5 or column.title in names.TEXT or not is_plain:
        return False
    cells = column[:200].cells()
    if all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in cells):
        is_first = column.title == next(iter(table.columns))
        return is_alone and is_first and bool(np.all(np.diff(np.array(cells, dtype=int)) == 1))
    if not all(re.fullmatch(r"[!-~]{1,100}", cell) and "," not in cell for cell in cells):
        return False
    if any(map(_NUMBER_OR_DATE.fullmatch, cells[:5])):
        return all(len(cell) == len(cells[0]) >= 16 and cell.isalnum() for cell in cells)
    are_codes = len(set(map(len, cells))) == 1 or all(re.search(r"\d", cell) for cell in cells)
    return are_codes and column.n_distinct() >= 0.99 * len(table)


def names_a_group(column: Column, tags: list[str]) -> bool:
    """Whether an id, such as ``shop_id``, is a category: one that many rows share."""
    stem, cells = re.sub(r"_?(uu|gu)?id$", "", names.plain(column.title)), column.sample()
    # "topic_id" would give away the tags in "topic".
    is_of_tags = any(names.plain(tag).startswith(stem.removesuffix("y")) for tag in tags[:1])
    return bool(stem) and not is_of_tags and 1 < len(set(cells)) <= len(cells) / 3


def choose_id(columns: list[Column]) -> str | None:
    ranked = []
    for column in columns:
        title, share = column.title, column.n_distinct() / len(column.table)
        if (is_plain := names.plain(title) == "id") or share > 0.5:
            rank = not is_plain, share < 1, title in names.UNNAMED, title not in names.ID
            ranked.append((rank, column))
    if not ranked:
        return None
    best = min(ranked, key=lambda pair: pair[0])[1]
    # pandas' index counts from 0, which beside row numbers from 1 would only mislead.
    is_index = best.title in names.UNNAMED and all(map(str.isdecimal, best.sample()))
    return None if is_index else best.title


def id_cells(column: Column) -> list[str]:
    cells = column.text()
    if pc.all(pc.match_substring_regex(cells, r"^(\d+\.0)?$")).as_py():
        cells = pc.replace_substring(cells, ".0", "")  # pandas' doing, beside a missing id.
    is_guarded = column.table.separator and pc.any(pc.starts_with(cells, "'")).as_py()
    return list(map(unguard, cells.to_pylist())) if is_guarded else cells.to_pylist()


def read_ids(table: Table, title: str | None) -> list[str]:
    """Each row's id, or none at all. Blanks and repeats get a note."""
    if title is None:
        return []
    notes = table.notes
    ids = id_cells(table[title])
    if n_blank := ids.count(""):
        notes.append(f"The id is empty in {n_blank:,} of {len(ids):,} rows.")
    cells, counts = pc.value_counts(pa.array(ids, TEXT)).flatten()
    if repeated := list(filter(None, cells.filter(pc.greater(counts, 1)).to_pylist())):
        notes.append(f"Ids repeat ({quoted(repeated, 3)}), so tell those rows apart by number.")
    return ids
