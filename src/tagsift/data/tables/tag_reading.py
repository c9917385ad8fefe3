"""How a table's tags are read: settled once, so that every part of a folder is read alike."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from tagsift._arrays import Array, Matrix
from tagsift.data.dataset import Dataset
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables.cleaned import TableSource
from tagsift.data.tables.indicator_columns import IndicatorColumns
from tagsift.data.tables.items import Items, holds_one_tag
from tagsift.data.tables.labellers import record_votes, set_votes
from tagsift.data.tables.roles import Roles
from tagsift.data.tables.table import TEXT_LISTS, Column, Export, Table, distinct
from tagsift.data.tables.tag_columns import TagColumns, settle_columns, spellings_in
from tagsift.data.tables.vocabulary import TagList, Vocabulary, count_matrix


@dataclass(frozen=True)
class TagReading:
    tags: TagColumns | None
    truth: TagColumns | None
    vocabulary: Vocabulary
    labeller: str | None
    # Whether an item's lines are its tags, and whether they are different people's answers.
    one_tag_a_line: bool
    has_voters: bool
    # The columns that are a line's own, and not its item's.
    differing: list[str]

    @classmethod
    def settle(
        cls,
        table: Table,
        roles: Roles,
        owners: Array | None,
        differing: list[str],
        options: ReadOptions,
    ) -> tuple["TagReading", Column, Column]:
        """Also the lists of the tags and of the truth, which are read on the way."""
        tagged, export = table.tagged, table.export
        one_tag_a_line = export.one_tag_a_line or _is_a_line_a_tag(table, roles, owners)
        separator = export.separator if options.separator is None else options.separator
        separator = "none" if one_tag_a_line and separator is None else separator
        listed = _listed_tags(table, roles, options)
        whole = [*options.no_tag, *(listed.names if listed and options.labels else [])]
        known = options.trained.label_names if options.trained else []
        tags = settle_columns(tagged, roles.tags, known, separator, whole)
        if isinstance(tags, IndicatorColumns) and export.is_matrix:
            tags.check_filled(tagged)
            tags, listed = _in_file_order(tags, listed)
        lists = read_lists(tags, tagged)
        spellings = _counted_spellings(tags, lists, table)
        truth = settle_columns(table, roles.truth, spellings, options.separator, whole)
        true_lists = read_lists(truth, table)
        spellings.update(spellings_in(truth, true_lists, weight=0))
        if listed is None and table.paths and spellings and all(map(_is_index, spellings)):
            listed = TagList.beside(table.paths[0])
        where = f"{tagged.name}, column {quoted(roles.tags)}"
        vocabulary = Vocabulary.of(spellings, listed, options, where)

        table.notes += tags.notes if tags else []
        if roles.truth:
            table.notes.append(f"Truth, for scoring only: {quoted(roles.truth)} (--truth).")
        table.notes += vocabulary.notes
        is_grouped = owners is not None and not export.is_matrix
        has_voters = bool(tags) and (bool(roles.labeller) or (is_grouped and not one_tag_a_line))
        if has_voters and export.answers is None:
            named = repr(roles.labeller) if roles.labeller else "not named, but one a line"
            table.notes.append(f"Labellers: {named} (--labeller).")
        reading = cls(
            tags, truth, vocabulary, roles.labeller, one_tag_a_line, has_voters, differing
        )
        return reading, lists, true_lists

    def count_spellings(self, table: Table) -> Counter[str]:
        lists, true_lists = read_lists(self.tags, table.tagged), read_lists(self.truth, table)
        counts = _counted_spellings(self.tags, lists, table)
        counts.update(spellings_in(self.truth, true_lists, weight=0))
        return counts

    def matrix(self, items: Items, lines: Array, tags: Array) -> Matrix:
        """The 0/1 CSR array of a long table of tags."""
        shape = len(items.table), len(self.vocabulary.names)
        return count_matrix(items.rows[lines], tags, shape).sign().astype(np.int8)

    def true_matrix(self, table: Table, items: Items, lists: Column) -> Matrix:
        if table.export.answers is not None:
            # The truth stands with the rows, and not with the labellers' answers.
            lists, items = (
                lists.take(items.numbers - 1),
                replace(items, rows=np.arange(len(items.table))),
            )
        return self.matrix(items, *self.vocabulary.pairs(lists))

    def record_votes(
        self, data: Dataset, table: Table, items: Items, lines: Array, tags: Array
    ) -> None:
        if self.has_voters:
            labellers = table.tagged.columns[self.labeller] if self.labeller else None
            record_votes(data, items.rows, labellers, lines, tags)
        elif isinstance(self.tags, IndicatorColumns) and self.tags.has_votes:
            counts = self.tags.amounts(table.tagged)[2]
            if len(counts) and (counts % 1 == 0).all():
                set_votes(
                    data, count_matrix(items.rows[lines], tags, data.candidates.shape, counts)
                )
                data.voters = np.full(len(items.table), counts.max(), dtype=np.int32)
                data.notes.append(f"Every row is taken to have had {counts.max():.0f} labellers.")

    def source(self, table: Table, items: Items) -> TableSource:
        tagged, titles = table.tagged, self.tags.titles if self.tags else []
        own = [title for title in self.differing if title not in (*titles, self.labeller)]
        is_apart = tagged is not table and bool(tagged.suffix)
        files = [*table.paths, *(tagged.paths if is_apart else []), self.vocabulary.file]
        return TableSource(
            [path for path in files if isinstance(path, Path)],
            table.description,
            replace(
                tagged, columns={title: tagged.columns[title] for title in titles}, export=Export()
            ),
            items.rows,
            f"cleaned_labels{tagged.suffix}" if is_apart else f"cleaned{table.suffix}",
            self.tags,
            self.vocabulary,
            own if self.one_tag_a_line else None,
            {f"cleaned{table.suffix}": table.render} if is_apart else {},
        )


def read_lists(columns: TagColumns | None, table: Table) -> Column:
    return columns.read(table) if columns else pa.array([], TEXT_LISTS)


def _counted_spellings(tags: TagColumns | None, lists: Column, table: Table) -> Counter[str]:
    counted = table.export.counted
    return spellings_in(tags, lists if counted is None or tags is None else lists.filter(counted))


def _in_file_order(
    tags: IndicatorColumns, listed: TagList | None
) -> tuple[IndicatorColumns, TagList]:
    is_named = not all(title.startswith("column ") for title in tags.titles)
    own = tags.titles if is_named else [str(index) for index in range(len(tags.titles))]
    tags = replace(tags, columns=dict(zip(own, tags.titles, strict=True)))
    return tags, listed or TagList(own, "the header" if is_named else "none, so they go by number")


def _is_a_line_a_tag(table: Table, roles: Roles, owners: Array | None) -> bool:
    """A labeller who has only one line for an item gives an answer there, even if of one tag."""
    tagged = table.tagged
    if owners is None or len(roles.tags) != 1 or table.export.item or tagged.unit == "task":
        return False
    if roles.labeller:
        pairs = zip(owners, distinct(tagged.columns[roles.labeller])[1], strict=True)
        if len(set(pairs)) == len(owners):
            return False
    return holds_one_tag(tagged.columns[roles.tags[0]])


def _listed_tags(table: Table, roles: Roles, options: ReadOptions) -> TagList | None:
    if isinstance(options.labels, tuple):
        return TagList(list(options.labels), "labels=")
    if options.label_path and not table.export.is_matrix:
        return TagList.read(options.label_path)
    stored = table.export.tag_names.get(roles.tags[0]) if len(roles.tags) == 1 else None
    return TagList(stored, "the file's schema") if stored else None


def _is_index(tag: str) -> bool:
    return tag.isdecimal() and (tag == "0" or tag[0] != "0")
