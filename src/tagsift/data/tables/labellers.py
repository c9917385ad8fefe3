"""Who gave each tag: from a table's own lines, or from a file of annotations beside it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.dataset import Dataset
from tagsift.data.messages import no_such_file, quoted, warn
from tagsift.data.options import ReadOptions
from tagsift.data.tables import ids, names
from tagsift.data.tables.containers.columnar import read_frame
from tagsift.data.tables.containers.header import Expected
from tagsift.data.tables.finding_tags import find_tags
from tagsift.data.tables.opening import open_table
from tagsift.data.tables.roles import Roles, resolve
from tagsift.data.tables.table import Column, Table, titles_of
from tagsift.data.tables.tag_columns import TagColumns
from tagsift.data.tags import count_matrix, tag_key


def record_votes(data: Dataset, rows: Array, who: Column | None, lines: Array, tags: Array) -> None:
    """Set `votes`, `voters` and `annotations`.

    `rows` and `who` are by line. `lines` and `tags` are the long table of the lines' tags.
    """
    people, codes = who.distinct() if who else ([""], np.zeros(len(rows), int))
    # Each line that names nobody is another person's.
    codes = np.where(
        np.array(people, object)[codes] != "", codes, len(people) + np.arange(len(rows))
    )
    seen = pd.DataFrame({"row": rows, "who": codes})
    given = seen.iloc[lines].assign(tag=tags)[tags >= 0].drop_duplicates()
    seen = seen[rows >= 0].drop_duplicates()
    votes = count_matrix(given["row"].to_numpy(), given["tag"].to_numpy(), data.candidates.shape)
    data.votes = votes if sparse.issparse(data.candidates) else votes.toarray()
    data.voters = np.bincount(seen["row"], minlength=votes.shape[0]).astype(np.int32)
    long = seen[seen["who"] < len(people)].merge(given, how="left").fillna(-1).astype(int)
    row, person, tag = long.sort_values("row", kind="stable").to_numpy().T
    if len(row):
        labeller, tag = (
            np.array(people, object)[person],
            np.array([*data.label_names, ""], object)[tag],
        )
        data.annotations = pd.DataFrame({"row": row, "labeller": labeller, "tag": tag})


@dataclass(frozen=True)
class Annotations:
    """The lines of ``--annotations``."""

    table: Table
    labellers: Column
    tags: list[Column]
    # Each line's id, or its row's number from 1.
    keys: pd.Index
    by_id: bool

    @classmethod
    def open(cls, options: ReadOptions) -> "Annotations":
        if not isinstance(source := options.annotations, Path):
            table = replace(read_frame(source), name="annotations")
        elif source.is_file():
            table = open_table(source, Expected(frozenset({"labeller", "row", "id", "tags"})))
        else:
            raise no_such_file(source, "--annotations ")
        titles = list(table.columns)
        people = resolve(table.name, titles, options.columns["labeller"], "labeller")
        people = people or [title for title in titles if title in names.LABELLER]
        others = table.select(title for title in titles if title not in people)
        stated = map(names.same, [options.id or "id", "row"])
        keys = [column for name in stated for column in others if names.same(column.title) == name]
        keys += filter(ids.is_named_id, others)
        keys += [column for column in others if column.title in names.MAYBE_ITEM]
        if not (keys and people and len(table)):
            raise InputError(
                f"{table.name} needs lines with an id (or row), a labeller and tags, and has "
                f"{len(table):,} with {quoted(titles)}. Rename its columns, or use --labeller."
            )
        tags = find_tags(table, [column for column in others if column not in keys], ReadOptions())
        by_id, cells = names.same(keys[0].title) != "row", ids.id_cells(keys[0])
        if not (by_id or isinstance(source, Path)):
            # As in `Dataset.annotations`, a DataFrame counts from 0.
            cells = [str(int(cell) + 1) if cell.isdecimal() else cell for cell in cells]
        return cls(table, table[people[0]], tags, pd.Index(cells), by_id)

    @property
    def note(self) -> str:
        return f"Labellers: {self.labellers.n_distinct():,}, in {self.table.name} (--annotations)."

    def add_to(self, data: Dataset, options: ReadOptions) -> None:
        """Say who gave the tags of `data`. Its candidates stay those of its own file."""
        self.check_matched((rows := self.rows(data.ids, data.row_numbers)) >= 0)
        record_votes(data, rows, self.labellers, *self.pairs(data.label_names, options))
        data.notes.append(self.note)
        if n := (sparse.csr_array(data.votes).sign() > sparse.csr_array(data.candidates)).sum():
            data.notes.append(f"{n:,} tags have a vote there, and are not among the candidates.")

    def join(self, table: Table, roles: Roles) -> None:
        """Give the tags to a table that has none. The annotations are then what is cleaned."""
        own = ids.id_cells(table[roles.id]) if roles.id else []
        self.check_matched((rows := self.rows(own, np.arange(1, len(table) + 1))) >= 0)
        table.export = replace(
            table.export, answers=self.table, rows=rows.clip(0), counted=rows >= 0
        )
        roles.tags, roles.labeller = titles_of(self.tags), self.labellers.title
        table.notes.append(self.note)

    def rows(self, own_ids: list[str], row_numbers: Array) -> Array:
        """The row that each line is about, or -1. Rows with no ids go by their number."""
        own = pd.Index(own_ids if own_ids and self.by_id else row_numbers.astype(str))
        if len(doubtful := own[own.duplicated()].intersection(self.keys)):
            raise InputError(
                f"{self.table.name}: several rows of the data have the id {doubtful[0]!r}. "
                "Give each its own, or name the rows by number, in a column 'row'."
            )
        rows = pd.Series(range(len(own)), own)[~own.duplicated()]
        return rows.reindex(self.keys, fill_value=-1).to_numpy()

    def check_matched(self, is_matched: Array) -> None:
        if not len(strays := self.keys[~is_matched]):
            return
        message = (
            f"{self.table.name}: {len(strays):,} of {len(self.keys):,} lines name no row of the "
            f"data, such as {quoted(strays[:1])}"
        )
        if not is_matched.any() or (not self.by_id and "0" in self.keys):
            remedy = "Name the data's ids with --id." if self.by_id else "Count the rows from 1."
            raise InputError(f"{message}. {remedy}")
        warn(f"{message}, and are left out.")

    def pairs(self, label_names: list[str], options: ReadOptions) -> tuple[Array, Array]:
        """The long table of the lines' tags, which may be named or numbered."""
        whole, markers = [*label_names, *options.no_tag], set(map(tag_key, options.no_tag))
        given = TagColumns.settle(self.tags, options.separator, whole).read(self.table)
        keys = dict(zip(given.spellings, map(tag_key, given.spellings), strict=True))
        lookup = {tag_key(name): at for at, name in enumerate(label_names)}
        if lookup.keys().isdisjoint(keys.values()):
            lookup = {str(at): at for at in range(len(label_names))}
        indices = np.array([lookup.get(key, -1) for key in keys.values()], dtype=int)
        if unknown := [
            tag for tag, key in keys.items() if key not in lookup and key not in markers
        ]:
            message = f"{self.table.name} has tags that the data lacks: {quoted(unknown)}"
            if indices.max() < 0:
                raise InputError(f"{message}. Spell them as the data does, or use --separator.")
            warn(f"{message}. They are left out.")
        return given.lines, indices[given.codes]
