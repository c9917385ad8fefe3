"""The cleaned copy: the user's own file, with only the changed tags changed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.tables.list_columns import Wanted, as_cell
from tagsift.data.tables.table import Edits, Table
from tagsift.data.tables.tag_columns import TagColumns
from tagsift.data.tables.vocabulary import Vocabulary
from tagsift.data.tags import changed_rows


@dataclass
class TableSource:
    """A table as it was when it was read."""

    paths: list[Path]
    description: str
    # The lines of tags, each one's row of the data set or -1, and the name of their copy.
    table: Table
    rows: Array
    file_name: str
    columns: TagColumns | None
    vocabulary: Vocabulary
    # Where a line is one tag: the columns that are the line's own, and so empty in a new one.
    line_columns: list[str] | None = None
    # The file of the rows by its copy's name, where the tags have a file of their own.
    unchanged: dict[str, Callable[[Edits], bytes]] = field(default_factory=dict)

    def write_cleaned(self, data: Dataset, kept: Matrix, folder: Path) -> list[Path]:
        files = {name: render({}) for name, render in self.unchanged.items()}
        files[self.file_name] = self.table.render(self.edits(changed_rows(data.candidates, kept)))
        if self.vocabulary.file is not None:
            files["labels.txt"] = archives.read_bytes(self.vocabulary.file)
        for name, content in files.items():
            archives.write_bytes(folder / name, content)
        return [folder / name for name in files]

    def edits(self, changes: dict[int, tuple[set[int], set[int]]]) -> Edits:
        """`changes` has the tags that some rows had, and those that they keep."""
        if self.columns is None:
            raise InputError("These rows have no tags, so there is nothing to clean.")
        lines = np.flatnonzero(np.isin(self.rows, list(changes)))
        held = dict(
            zip(lines.tolist(), self.columns.read(self.table).take(lines).to_pylist(), strict=True)
        )
        by_row: dict[int, Wanted] = {}
        for line, tags in held.items():
            by_row.setdefault(int(self.rows[line]), {})[line] = tags
        wanted: Wanted = {}
        for row, (old, new) in changes.items():
            if row not in by_row:
                raise InputError(f"Row {row + 1} is not labelled, so no answer can take a tag.")
            wanted |= self._share_out(by_row[row], old - new, new - old)
        if self.line_columns is not None and self.table.can_copy_lines:
            return self._a_line_a_tag(held, wanted, self.columns.titles[0], self.line_columns)
        edits: Edits = {}
        wanted = {line: tags or self.vocabulary.no_tag[:1] for line, tags in wanted.items()}
        for title, cells in self.columns.edits(self.table, wanted).items():
            for line, value in cells.items():
                edits.setdefault(line, [{}])[0][title] = value
        return edits

    def _share_out(self, held: Wanted, dropped: set[int], added: set[int]) -> Wanted:
        """A dropped tag leaves every line of its row, and an added one joins the first."""
        indices, no_tag = self.vocabulary.indices, self.vocabulary.no_tag
        before = {line: [tag for tag in tags if tag not in no_tag] for line, tags in held.items()}
        after = {line: [t for t in before[line] if indices.get(t) not in dropped] for line in held}
        after[min(after)] += [self.vocabulary.written[tag] for tag in sorted(added)]
        return {line: tags for line, tags in after.items() if tags != before[line]}

    def _a_line_a_tag(self, held: Wanted, wanted: Wanted, title: str, own: list[str]) -> Edits:
        """A dropped tag's line goes, unless it is its row's last. An added tag gets a new one."""
        remaining = {self.rows[line] for line in held if wanted.get(line, True)}
        edits: Edits = {}
        for line, tags in wanted.items():
            if not tags and self.rows[line] not in remaining:
                remaining.add(self.rows[line])
                edits[line] = [
                    {title: as_cell(self.table, title, "".join(self.vocabulary.no_tag[:1]))}
                ]
                continue
            edits[line] = [
                {}
                if tag in held[line]
                else dict.fromkeys(own) | {title: as_cell(self.table, title, tag)}
                for tag in tags
            ]
        return edits
