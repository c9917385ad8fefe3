"""The cleaned copy: the user's own file, with only the changed tags changed."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.tables.notations import Wanted, as_cell
from tagsift.data.tables.table import Edits, Export, Table
from tagsift.data.tables.tag_columns import TagColumns
from tagsift.data.tables.tag_index import TagIndex
from tagsift.data.tags import changed_rows


@dataclass
class TableSource:
    """A table as it was when it was read."""

    paths: list[Path]
    description: str
    # The lines of tags, and each one's row of the data set or -1.
    table: Table
    rows: Array
    columns: TagColumns
    tag_index: TagIndex
    # Where a line is one tag: the columns that are the line's own, and so empty in a new one.
    line_columns: list[str] | None
    # What each file of the copy holds, for some edits of the lines of tags.
    files: dict[str, Callable[[Edits], bytes]]

    @classmethod
    def of(
        cls, table: Table, rows: Array, columns: TagColumns, tag_index: TagIndex, own: Any
    ) -> "TableSource":
        tagged, render, paths = table.tagged, table.render, list(table.paths)
        files = {f"cleaned{table.suffix}": tagged.render}
        if tagged is not table and tagged.suffix:
            files[f"cleaned{table.suffix}"] = lambda _: render({})
            files[f"cleaned_labels{tagged.suffix}"] = tagged.render
            paths += tagged.paths
        if (listing := tag_index.file) is not None:
            files["labels.txt"] = lambda _: archives.read_bytes(listing)
            paths.append(listing)
        cells = {title: tagged.columns[title] for title in columns.notations}
        lines = replace(tagged, columns=cells, export=Export())
        return cls(paths, table.description, lines, rows, columns, tag_index, own, files)

    def __reduce__(self) -> tuple[Any, ...]:
        # Files are rendered by closures, which pickle alone cannot store.
        return _unpickled, (cloudpickle.dumps(vars(self)),)

    def write_cleaned(self, data: Dataset, kept: Matrix, folder: Path) -> list[Path]:
        if not self.columns.notations:
            raise InputError("These rows have no tags, so there is nothing to clean.")
        edits = self._edits(changed_rows(data.candidates, kept))
        for name, content in {name: render(edits) for name, render in self.files.items()}.items():
            archives.write_bytes(folder / name, content)
        return [folder / name for name in self.files]

    def _edits(self, changes: dict[int, tuple[set[int], set[int]]]) -> Edits:
        """A dropped tag leaves every line of its row, and an added one joins the first."""
        lines = np.flatnonzero(np.isin(self.rows, list(changes))).tolist()
        held, tag_index = self.columns.held(self.table, lines), self.tag_index
        wanted: Wanted = {}
        added = {row: sorted(new - old) for row, (old, new) in changes.items()}
        for line, tags in held.items():
            old, new = changes[row := int(self.rows[line])]
            before = [tag for tag in tags if tag not in tag_index.no_tag]
            after = [tag for tag in before if tag_index.indices.get(tag) not in old - new]
            after += [tag_index.written[tag] for tag in added.pop(row, [])]
            if after != before:
                wanted[line] = after
        if added:
            raise InputError(f"Row {min(added) + 1} is not labelled, so no answer can take a tag.")
        if self.line_columns is not None and self.table.can_copy_lines:
            return self._a_line_a_tag(held, wanted, dict.fromkeys(self.line_columns))
        edits: Edits = {}
        wanted = {line: tags or tag_index.no_tag[:1] for line, tags in wanted.items()}
        for title, cells in self.columns.edits(self.table, wanted).items():
            for line, value in cells.items():
                edits.setdefault(line, [{}])[0][title] = value
        return edits

    def _a_line_a_tag(self, held: Wanted, wanted: Wanted, blanks: dict[str, Any]) -> Edits:
        """A dropped tag's line goes, unless it is its row's last. An added tag gets a new one."""
        [column] = self.table.select()
        remaining = {self.rows[line] for line in held if wanted.get(line, True)}
        edits: Edits = {}
        for line, tags in wanted.items():
            new = {tag: blanks | {column.title: as_cell(column, tag)} for tag in tags}
            edits[line] = [{} if tag in held[line] else new[tag] for tag in tags]
            if self.rows[line] not in remaining:
                remaining.add(self.rows[line])
                edits[line] = [{column.title: as_cell(column, "".join(self.tag_index.no_tag[:1]))}]
        return edits


def _unpickled(fields: bytes) -> TableSource:
    return TableSource(**pickle.loads(fields))
