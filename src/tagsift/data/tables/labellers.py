"""Who gave each tag: from a table's own lines, or from a file of annotations beside it."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.dataset import Dataset
from tagsift.data.messages import no_such_file, quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.containers.columnar import read_frame
from tagsift.data.tables.finding_tags import find_tags
from tagsift.data.tables.ids import id_cells, is_named_id
from tagsift.data.tables.names import Expected
from tagsift.data.tables.opening import open_table
from tagsift.data.tables.roles import resolve
from tagsift.data.tables.table import TEXT, Column, Export, Table, as_text, distinct
from tagsift.data.tables.tag_columns import settle_columns
from tagsift.data.tables.vocabulary import Vocabulary, count_matrix, count_spellings
from tagsift.data.tags import tag_key


def record_votes(
    data: Dataset, rows: Array, labellers: Column | None, lines: Array, tags: Array
) -> None:
    """Set `votes`, `voters` and `annotations`.

    `rows` and `labellers` are by line. `lines` and `tags` are the long table of the lines' tags.
    """
    people, who = distinct(pa.nulls(len(rows), TEXT) if labellers is None else labellers)
    # Each line that names nobody is another person's.
    is_named = np.array(list(map(bool, people)))[who]
    who = np.where(is_named, who, len(people) + np.arange(len(rows)))
    seen = pd.DataFrame({"row": rows, "who": who})
    given = seen.iloc[lines].assign(tag=tags)
    seen = seen[seen["row"] >= 0].drop_duplicates()
    given = given[(given["row"] >= 0) & (given["tag"] >= 0)].drop_duplicates()
    set_votes(
        data, count_matrix(given["row"].to_numpy(), given["tag"].to_numpy(), data.candidates.shape)
    )
    data.voters = np.bincount(seen["row"], minlength=data.candidates.shape[0]).astype(np.int32)
    if len(seen := seen[seen["who"] < len(people)]):
        long = (
            seen.merge(given, how="left").fillna(-1).astype(int).sort_values("row", kind="stable")
        )
        labeller = np.array(people, dtype=object)[long["who"]]
        tag = np.array([*data.label_names, ""], dtype=object)[long["tag"]]
        data.annotations = pd.DataFrame(
            {"row": long["row"].to_numpy(), "labeller": labeller, "tag": tag}
        )


def set_votes(data: Dataset, votes: Matrix) -> None:
    data.votes = votes if sparse.issparse(data.candidates) else votes.toarray()


@dataclass(frozen=True)
class Annotations:
    """The lines of ``--annotations``."""

    # Its export names the columns.
    table: Table
    # Each line's id, or its row's number from 1.
    keys: Column
    by_id: bool

    @classmethod
    def open(cls, options: ReadOptions) -> "Annotations":
        source: Any = options.annotations
        if not isinstance(source, Path):
            table = replace(read_frame(source), name="annotations")
        elif source.is_file():
            table = open_table(source, Expected(frozenset({"labeller", "row", "id", "tags"})))
        else:
            raise no_such_file(source, "--annotations ")
        titles = list(table.columns)
        people = [title for title in titles if names.says(names.LABELLER, title)]
        people = (
            resolve(table.name, titles, [options.labeller], "labeller")
            if options.labeller
            else people
        )
        others = [title for title in titles if title not in people]
        keys = [title for title in others if names.same(title) == names.same(options.id or "id")]
        keys += [title for title in others if names.same(title) == "row"]
        keys += [title for title in others if is_named_id(title, table.columns[title])]
        keys += [title for title in others if names.says(names.MAYBE_ITEM, title)]
        if not (keys and people and len(table)):
            raise InputError(
                f"{table.name} needs lines with an id (or row), a labeller and tags, and has "
                f"{len(table):,} with {quoted(titles)}. Rename its columns, or use --labeller."
            )
        tags = find_tags(table, [title for title in others if title not in keys], ReadOptions())
        table.export = Export(tags, id=keys[0], labeller=people[0])
        by_id, cells = names.same(keys[0]) != "row", id_cells(table, keys[0])
        if not (by_id or isinstance(source, Path)):
            # As in `Dataset.annotations`, a DataFrame counts from 0.
            cells = [str(int(cell) + 1) if cell.isdecimal() else cell for cell in cells]
        return cls(table, pa.array(cells, TEXT), by_id)

    def rows(self, ids: list[str] | None, row_numbers: Array) -> Array:
        """The row that each line is about, or -1. Rows with no `ids` go by their number."""
        own = pa.array(ids if ids and self.by_id else row_numbers).cast(TEXT)
        repeated = own.filter(pd.Index(own.to_pylist()).duplicated())
        if len(doubtful := repeated.filter(pc.is_in(repeated, self.keys))):
            raise InputError(
                f"{self.table.name}: several rows of the data have the id {doubtful[0].as_py()!r}. "
                "Give each its own, or name the rows by number, in a column 'row'."
            )
        return pc.index_in(self.keys, own).fill_null(-1).to_numpy()

    def check_matched(self, is_matched: Array) -> None:
        if is_matched.all():
            return
        example = quoted(self.keys.filter(~is_matched)[:1].to_pylist())
        message = (
            f"{self.table.name}: {np.count_nonzero(~is_matched):,} of {len(is_matched):,} lines "
            f"name no row of the data, such as {example}"
        )
        if not is_matched.any() or (not self.by_id and "0" in self.keys.to_pylist()):
            remedy = "Name the data's ids with --id." if self.by_id else "Count the rows from 1."
            raise InputError(f"{message}. {remedy}")
        warnings.warn(f"{message}, and are left out.", TagsiftWarning, stacklevel=2)

    def pairs(self, label_names: list[str], options: ReadOptions) -> tuple[Array, Array]:
        """The long table of the lines' tags, which may be named or numbered."""
        titles, whole = self.table.export.questions, [*label_names, *options.no_tag]
        columns = settle_columns(self.table, titles, (), options.separator, whole)
        assert columns is not None
        lists = columns.read(self.table)
        no_tag = set(map(tag_key, options.no_tag))
        used = [tag for tag in count_spellings(lists) if tag_key(tag) not in no_tag]
        lookup = {tag_key(name): at for at, name in enumerate(label_names)}
        if lookup.keys().isdisjoint(map(tag_key, used)):
            lookup = {str(at): at for at in range(len(label_names))}
        indices = {tag: lookup[tag_key(tag)] for tag in used if tag_key(tag) in lookup}
        if unknown := [tag for tag in used if tag not in indices]:
            message = f"{self.table.name} has tags that the data lacks: {quoted(unknown)}"
            if not indices:
                raise InputError(f"{message}. Spell them as the data does, or use --separator.")
            warnings.warn(f"{message}. They are left out.", TagsiftWarning, stacklevel=2)
        return Vocabulary(label_names, indices, label_names).pairs(lists)

    @property
    def labellers(self) -> Column:
        return as_text(self.table.columns[self.table.export.labeller or ""])

    @property
    def note(self) -> str:
        n_labellers = len(pc.unique(self.labellers))
        return f"Labellers: {n_labellers:,}, in {self.table.name} (--annotations)."


def add_annotations(data: Dataset, options: ReadOptions) -> None:
    """Say who gave the tags of `data`. Its candidates stay those of its own file."""
    given = Annotations.open(options)
    rows = given.rows(data.ids, data.row_numbers)
    given.check_matched(rows >= 0)
    record_votes(data, rows, given.labellers, *given.pairs(data.label_names, options))
    data.notes.append(given.note)
    if n_others := int(
        (sparse.csr_array(data.votes).sign() > sparse.csr_array(data.candidates)).sum()
    ):
        data.notes.append(f"{n_others:,} tags have a vote there, and are not among the candidates.")
