"""Cells that hold JSON, as adapters read them and write them back."""

import ast
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa

from tagsift.data.tables.table import TEXT_LISTS, Edits, JsonText, Table


def parse(cell: str) -> Any:
    """What a cell spells in JSON, or as pandas prints it. None if it is no list or object."""
    for read in (json.loads, ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(cell)
    return None


def spell(value: Any, like: str) -> str:
    """`value` in the notation of the cell `like`."""
    if like.lstrip("[{ ").startswith("'"):
        return repr(value)
    is_tight = '":' in like and '": ' not in like
    separators = (",", ":") if is_tight else None
    return JsonText(json.dumps(value, ensure_ascii=False, separators=separators, default=str))


def read_as_lists(
    table: Table, title: str, lists: list[list[str]], write: Callable[[int, list[str]], Any]
) -> None:
    """Make a column one of `lists` of tags. `write` gives the cell for a line's new tags."""
    table.columns[title] = pa.array(lists, TEXT_LISTS)
    table.render = partial(_render, table.render, title, write)


def _render(render: Callable[[Edits], bytes], title: str, write: Any, edits: Edits) -> bytes:
    return render(
        {
            line: [one | {title: write(line, one[title])} if title in one else one for one in ones]
            for line, ones in edits.items()
        }
    )
