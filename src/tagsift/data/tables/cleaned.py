"""The cleaned copy: the user's own file, with only the changed tags changed."""

import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._spreadsheets import guard
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.decoding import decode
from tagsift.data.messages import quoted, warn
from tagsift.data.tables import names
from tagsift.data.tables.exports import hugging_face
from tagsift.data.tables.notations import Indicator, Lists, Vector, Wanted, as_cell, holds_values
from tagsift.data.tables.table import Edits, Export, Table
from tagsift.data.tables.tag_columns import TagColumns
from tagsift.data.tables.tag_index import TagIndex
from tagsift.data.tags import changed_rows, tag_key

# Lists the added tags for which the format has no place.
TAGS_TO_ADD = "tags-to-add.csv"


@dataclass
class Changes:
    """How a cleaned copy differs from its table."""

    edits: Edits = field(default_factory=dict)
    # The row and the name of each added tag for which the format has no place.
    unplaced: list[tuple[int, str]] = field(default_factory=list)
    # The tags that continue the table's numbering of its tags.
    newly_numbered: list[str] = field(default_factory=list)


@dataclass
class TableSource:
    """A table as it was when it was read."""

    paths: list[Path]
    description: str
    # The whole table, less its cells, which would only take memory.
    outline: Table
    # The lines of tags, and each one's row of the data set or -1.
    table: Table
    rows: Array
    columns: TagColumns
    tag_index: TagIndex
    # Where a line is one tag: the columns that are the line's own, and so empty in a new one.
    line_columns: list[str] | None
    # The titles that a new column cannot take.
    titles: list[str]
    # What each file of the copy holds, for some edits of the lines of tags.
    files: dict[str, Callable[[Edits], bytes]]

    @classmethod
    def of(
        cls,
        table: Table,
        rows: Array,
        columns: TagColumns,
        tag_index: TagIndex,
        line_columns: list[str] | None,
    ) -> "TableSource":
        tagged, render, paths = table.tagged, table.render, list(table.paths)
        files = {f"cleaned{table.suffix}": tagged.render}
        if tagged is not table and tagged.suffix:
            files[f"cleaned{table.suffix}"] = lambda _: render({})
            files[f"cleaned_labels{tagged.suffix}"] = tagged.render
            paths += tagged.paths
        paths += filter(None, [tag_index.file])
        outline = replace(table, columns={}, export=replace(table.export, answers=None))
        cells = {title: tagged.columns[title] for title in columns.notations}
        lines = replace(tagged, columns=cells, export=Export())
        read = rows, columns, tag_index, line_columns, list(tagged.columns)
        return cls(paths, table.description, outline, lines, *read, files)

    def __reduce__(self) -> tuple[Callable[[bytes], "TableSource"], tuple[bytes]]:
        # Files are rendered by closures, which pickle alone cannot store.
        return _unpickled, (cloudpickle.dumps(vars(self)),)

    def write_cleaned(self, data: Dataset, kept: Matrix, folder: Path) -> list[Path]:
        changes = self.changes(data, kept)
        contents = {name: render(changes.edits) for name, render in self.files.items()}
        if changes.newly_numbered and self._is_named_in_schema:
            main, [title] = next(iter(contents)), self.table.columns
            contents[main] = hugging_face.with_names(contents[main], title, changes.newly_numbered)
        elif changes.newly_numbered:
            listed = [*self._listed_lines(), *changes.newly_numbered]
            contents["labels.txt"] = "".join(f"{line}\n" for line in listed).encode()
        elif self.tag_index.file:
            contents["labels.txt"] = archives.read_bytes(self.tag_index.file)
        if changes.unplaced:
            contents[TAGS_TO_ADD] = _list_unplaced(data, changes.unplaced)
            warn(
                f"The cleaned copy has no place for {len(changes.unplaced):,} of the added tags, "
                f"because {self._why_unplaced}. They are listed in {TAGS_TO_ADD}."
            )
        for name, content in contents.items():
            archives.write_bytes(folder / name, content)
        return [folder / name for name in contents]

    def changes(self, data: Dataset, kept: Matrix) -> Changes:
        """What turns the table's tags into `kept`. Its last tags may be new to the table."""
        if not self.columns.notations:
            raise InputError("These rows have no tags, so there is nothing to clean.")
        changed, changes = changed_rows(data.candidates_in_file, kept), Changes()
        new_names = data.label_names[len(self.tag_index.names) :]
        written, first_number = self.tag_index.written + new_names, self._n_numbered_tags()
        if first_number:
            numbers = range(first_number, first_number + len(new_names))
            written = self.tag_index.written + list(map(str, numbers))
        # Where each tag has its own column or bit, one that only the truth has is new too.
        known = set(map(tag_key, self.columns.declared or self.tag_index.written))
        added = sorted({tag for old, new in changed.values() for tag in new - old})
        unknown = {tag: written[tag] for tag in added if tag_key(written[tag]) not in known}
        if unknown:
            self._check_can_hold([data.label_names[tag] for tag in unknown], bool(first_number))
        # A file of names can grow at no cost; a vector or a schema grows only if it must.
        if first_number and (unknown or not (self._is_named_in_schema or self.columns.declared)):
            changes.newly_numbered = new_names

        lines = np.flatnonzero(np.isin(self.rows, list(changed))).tolist()
        held = self.columns.held(self.table, lines)
        wanted, unplaced = self._wanted(held, changed, written)
        changes.unplaced = [(row, data.label_names[tag]) for row, tag in sorted(unplaced)]
        if self._has_a_line_a_tag:
            changes.edits = self._a_line_a_tag(held, wanted)
            return changes
        wanted = {line: tags or self.tag_index.no_tag[:1] for line, tags in wanted.items()}
        for title, cells in self._cells(wanted, list(unknown.values()), len(written)).items():
            for line, value in cells.items():
                changes.edits.setdefault(line, [{}])[0][title] = value
        return changes

    def _wanted(
        self, held: Wanted, changed: dict[int, tuple[set[int], set[int]]], written: list[str]
    ) -> tuple[Wanted, list[tuple[int, int]]]:
        """The new tags of the lines that change, and the (row, tag) pairs that no line can take.

        A dropped tag leaves every line of its row. A row's only tag, if it is added, takes the
        place of all that were dropped. Another added tag joins one line, an emptied one first.
        """
        lines_of: dict[int, list[int]] = {row: [] for row in changed}
        for line in held:
            lines_of[int(self.rows[line])].append(line)
        indices, no_tag = self.tag_index.indices, self.tag_index.no_tag
        capacity = self._most_tags_a_line() if self.outline.export.takes_added_tags else 0
        wanted: Wanted = {}
        unplaced = []
        for row, (old, new) in changed.items():
            before = {at: [tag for tag in held[at] if tag not in no_tag] for at in lines_of[row]}
            # Only a person labels a row whose label the model does not know, and that replaces it.
            dropped = {-1} if self.tag_index.one_label and not old else old - new
            after = {at: [t for t in before[at] if indices.get(t) not in dropped] for at in before}
            for tag in sorted(new - old):
                free = [line for line in after if len(after[line]) < capacity]
                emptied = [line for line in free if before[line] and not after[line]]
                replaces = emptied and len(new) == 1 and not self._has_a_line_a_tag
                for line in emptied if replaces else (emptied or free)[:1]:
                    after[line].append(written[tag])
                if not free:
                    unplaced.append((row, tag))
            wanted |= {line: tags for line, tags in after.items() if tags != before[line]}
        return wanted, unplaced

    def _cells(
        self, wanted: Wanted, new_names: list[str], n_tags: int
    ) -> dict[str, dict[int, object]]:
        """New cells by column and line. A column that the table lacks is added after its last."""
        *_, last = self.table.select()
        notation, every_line = self.columns.notations[last.title], range(len(self.table))
        if isinstance(notation, Vector) and new_names:
            longer = Vector(
                tuple(map(str, range(max(n_tags, *(int(tag) + 1 for tag in new_names)))))
            )
            filled = np.flatnonzero(~last.is_in("")).tolist()
            return {last.title: longer.edits(last, self.columns.held(self.table, filled) | wanted)}
        added: dict[str, dict[int, object]] = {}
        if isinstance(notation, Indicator):
            for tag in new_names:
                before, _, after = last.title.rpartition(notation.declared[0])
                answers = {line: [tag] * (tag in wanted.get(line, ())) for line in every_line}
                added[before + tag + after] = notation.edits(last, answers)
            wanted = {at: [t for t in tags if t not in new_names] for at, tags in wanted.items()}
        elif spare := self._numbered_tag_columns():
            width = len(self.table.columns)
            for place in range(width, max(map(len, wanted.values()), default=0)):
                tags = {at: "".join(wanted.get(at, [])[place : place + 1]) for at in every_line}
                title = f"{spare[1]}{int(spare[2]) + place - width + 1}"
                added[title] = {line: as_cell(last, tag) for line, tag in tags.items()}
            wanted = {line: tags[:width] for line, tags in wanted.items()}
        if taken := added.keys() & self.titles:
            raise InputError(
                f"{self.table.name}: the cleaned copy needs a new column of tags, "
                f"{quoted(sorted(taken))}, and has another column of that name. Rename that one."
            )
        return self.columns.edits(self.table, wanted) | added

    def _a_line_a_tag(self, held: Wanted, wanted: Wanted) -> Edits:
        """A dropped tag's line goes, unless it is its row's last. An added tag gets a new one."""
        [column], blanks = self.table.select(), dict.fromkeys(self.line_columns or ())
        remaining = {self.rows[line] for line in held if wanted.get(line, True)}
        edits: Edits = {}
        for line, tags in wanted.items():
            new = {tag: blanks | {column.title: as_cell(column, tag)} for tag in tags}
            edits[line] = [{} if tag in held[line] else new[tag] for tag in tags]
            if self.rows[line] not in remaining:
                remaining.add(self.rows[line])
                edits[line] = [{column.title: as_cell(column, "".join(self.tag_index.no_tag[:1]))}]
        return edits

    @property
    def _has_a_line_a_tag(self) -> bool:
        return self.line_columns is not None and self.table.can_copy_lines

    @property
    def _is_named_in_schema(self) -> bool:
        stored = self.outline.export.tag_names
        return not self.tag_index.file and any(title in stored for title in self.table.columns)

    @property
    def _why_unplaced(self) -> str:
        if not self.outline.export.takes_added_tags:
            return "each needs a box or an outline, which someone has to draw"
        return f"{quoted(self.table.columns)} holds one tag a cell"

    def _most_tags_a_line(self) -> float:
        """A second tag would turn a number or a single choice into a text or a list."""
        is_single = all(
            isinstance(notation, Lists) and holds_values(self.table[title].values.type)
            for title, notation in self.columns.notations.items()
        )
        can_grow = self._has_a_line_a_tag or self._numbered_tag_columns()
        if self.outline.export.is_single_choice or (is_single and not can_grow):
            return len(self.table.columns)
        return np.inf

    def _numbered_tag_columns(self) -> re.Match[str] | None:
        """The stem and number of the last title, if columns such as tag1 and tag2 hold one each."""
        notations = self.columns.notations
        if len(notations) < 2 or self.outline.has_fixed_columns:
            return None
        if not all(isinstance(n, Lists) and not n.spelling.separators for n in notations.values()):
            return None
        if any(column.is_list for column in self.table.select()):
            return None
        numbered = filter(None, (re.fullmatch(r"(.*?)([0-9]+)", title) for title in notations))
        return max(numbered, key=lambda match: int(match[2]), default=None)

    def _n_numbered_tags(self) -> int:
        """How many tags the table writes as places in a list of names or in a vector, or 0."""
        notation, listed = next(iter(self.columns.notations.values())), self.tag_index.listed
        if isinstance(notation, Vector):
            return len(listed.names if listed else notation.declared)
        is_numbered = listed and (self._is_named_in_schema or "0" in self.tag_index.written)
        if listed and is_numbered and isinstance(notation, Lists):
            return len(listed.names) * all(map(str.isdecimal, self.tag_index.written))
        return 0

    def _listed_lines(self) -> list[str]:
        if file := self.tag_index.file:
            return decode(archives.read_bytes(file), str(file)).content.rstrip().splitlines()
        return self.tag_index.names

    def _check_can_hold(self, new_names: list[str], are_numbered: bool) -> None:
        *_, last = self.table.select()
        notation, kind = self.columns.notations[last.title], last.values.type
        cannot = f"{self.table.name}: the cleaned copy cannot take the new tag {quoted(new_names)}"
        if isinstance(notation, Indicator) and names.are_numbered(list(self.table.columns)):
            raise InputError(f"{cannot}: its columns of tags have no names. Give them a header.")
        if self.outline.has_fixed_columns and (self.columns.declared or self._is_named_in_schema):
            raise InputError(
                f"{cannot}: its columns are fixed. Save the rows as one CSV, JSONL or Parquet file."
            )
        if isinstance(notation, Lists) and not are_numbered:
            is_typed = holds_values(kind.value_type if last.is_list else kind)
            if is_typed and not all(map(str.isdecimal, map(tag_key, new_names))):
                raise InputError(
                    f"{cannot}: {last.title!r} holds {'lists of ' * last.is_list}numbers. "
                    "Name the numbers with --labels FILE, and a new tag gets the next one."
                )


def _list_unplaced(data: Dataset, pairs: list[tuple[int, str]]) -> bytes:
    lines = [(data.row_numbers[row], guard(data.ids[row]), guard(tag)) for row, tag in pairs]
    table = pd.DataFrame(lines, columns=["row", "id", "tag"])
    return table.to_csv(index=False, lineterminator="\n").encode()


def _unpickled(fields: bytes) -> TableSource:
    return TableSource(**pickle.loads(fields))
