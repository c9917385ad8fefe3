"""A small table with a line for each tag, as ``--vocabulary`` and ``--merge`` take."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tagsift._errors import InputError
from tagsift._spreadsheets import unguard
from tagsift.data.messages import no_such_file, quoted

if TYPE_CHECKING:
    import pandas as pd


class TagLine(NamedTuple):
    """`where` names the line in a message. An optional column that is absent has empty cells."""

    where: str
    cells: dict[str, str]


def read_tag_table(
    source: "str | PathLike[str] | pd.DataFrame",
    option: str,
    required: tuple[str, ...],
    optional: tuple[str, ...] = (),
) -> list[TagLine]:
    """The lines that are not blank. Other columns are ignored, and so is the case of a header."""
    # Tables need pandas, which a benchmark file does without.
    from tagsift.data.tables import names, read_cells
    from tagsift.data.tables.containers.columnar import read_frame

    if isinstance(source, str | PathLike):
        if not Path(source).exists():
            raise no_such_file(Path(source), f"--{option} ")
        frame = read_cells(Path(source))
        origin, places = str(source), [f"{source}, line {line}" for line in frame.index]
        columns = {title: list(map(unguard, frame[title])) for title in frame}
    elif hasattr(source, "columns"):
        table = read_frame(source)
        origin, places = option, [f"{option}, row {row + 1}" for row in range(len(table))]
        columns = {column.title: column.cells() for column in table.select()}
    else:
        raise InputError(f"{option} takes a path or a DataFrame, not a {type(source).__name__}.")
    by_name = {names.same(title).removesuffix("s"): cells for title, cells in columns.items()}
    if missing := [title for title in required if title not in by_name]:
        raise InputError(
            f"{origin} has no column {missing[0]!r}, only {quoted(columns)}. Give it a header "
            f"with {quoted(required + optional)}."
        )
    wanted = {title: by_name.get(title, [""] * len(places)) for title in required + optional}
    lines = (
        TagLine(place, {title: cells[at].strip() for title, cells in wanted.items()})
        for at, place in enumerate(places)
    )
    return [line for line in lines if any(line.cells.values())]
