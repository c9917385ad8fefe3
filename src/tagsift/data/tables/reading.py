"""From a table to a data set: find each column's role, gather the items, and read their tags."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.building import Features, Tagging, build_dataset
from tagsift.data.dataset import Dataset
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables import exports, feature_columns, ids, labellers, names, signs
from tagsift.data.tables.cleaned import TableSource
from tagsift.data.tables.containers.columnar import read_frame
from tagsift.data.tables.containers.header import Expected
from tagsift.data.tables.continued_lines import join_continued_lines
from tagsift.data.tables.items import Items, gather_items, is_a_line_a_tag
from tagsift.data.tables.label_file import join_label_file
from tagsift.data.tables.opening import check_cells, open_table
from tagsift.data.tables.roles import Roles, find_roles, read_split
from tagsift.data.tables.table import Table
from tagsift.data.tables.tag_columns import LongTable, TagColumns
from tagsift.data.tables.tag_index import TagIndex, TagList
from tagsift.data.tags import compact, count_matrix


def read_table(source: object, options: ReadOptions) -> Dataset:
    """Read a path, a frame or a `Table`. The result's notes say what was chosen."""
    return read_with_choices(*_open(source, options))[0]


def read_with_choices(table: Table, options: ReadOptions) -> tuple[Dataset, "Reading"]:
    """Also what was settled, by which other parts of the same data can be read alike."""
    roles = find_roles(table, options)
    if options.annotations is not None and not roles.tags:
        labellers.Annotations.open(options).join(table, roles)
        options = replace(options, annotations=None)
    has_variants = join_continued_lines(table, roles)
    items = gather_items(table, roles.item, keep_unlabelled=options.trained is not None)
    items = items._replace(is_grouped=items.is_grouped and not has_variants)
    if not len(items.table):
        raise InputError(f"{table.name} has no labelled row. Label some first.")
    reading, given = Reading.settle(table, roles, items, options)
    roles.leave_out(items.differing, "not the same in all the lines of an item")
    lines, tags = reading.tag_index.pairs(given)
    by_row = count_matrix(items.rows[lines], tags, (len(items.table), len(reading.tag_index.names)))
    features = feature_columns.read_features(items.table, roles, options, reading.tag_index, by_row)
    data = reading.dataset(table, items, features, options, given)
    if roles.tags and options.trained is None and not table.export.is_matrix:
        signs.check_reading(data, table.name, reading.tags, options)
    return data, reading


def _open(source: object, options: ReadOptions) -> tuple[Table, ReadOptions]:
    if isinstance(source, Path):
        sheet = None
        if archives.format_suffix(source).startswith(".xls") and "!" in "".join(options.tags[:1]):
            sheet, _, first = options.tags[0].rpartition("!")
            options = replace(options, tags=tuple(filter(None, (first, *options.tags[1:]))))
        learnt = list(options.featuriser.kinds) if options.featuriser else []
        named = [title for titles in options.columns.values() for title in titles]
        given, tags = (frozenset(map(names.same, t)) for t in ([*named, *learnt], options.tags))
        source = open_table(source, Expected(given - {""}, tags, names.are_numbered(learnt), sheet))
    table = source if isinstance(source, Table) else read_frame(source)
    if not len(table):
        raise InputError(
            f"{table.name} has no rows of data. Check that it was saved whole, with a header."
        )
    check_cells(table)
    return join_label_file(exports.adapt(table, options), options), options


@dataclass(frozen=True)
class Reading:
    """How a table is read: settled once, so that every part of a folder is read alike."""

    roles: Roles
    tags: TagColumns
    truth: TagColumns
    tag_index: TagIndex
    # Whether the lines of an item are different people's answers.
    has_voters: bool
    # Where a line is one tag: the columns that are the line's own, and not its item's.
    line_columns: list[str] | None

    @classmethod
    def settle(
        cls, table: Table, roles: Roles, items: Items, options: ReadOptions
    ) -> tuple["Reading", LongTable]:
        """Also the table's tags, which are read on the way."""
        tagged, export = table.tagged, table.export
        by_tag = is_a_line_a_tag(table, items, roles.tags, roles.labeller)
        separators = options.separator, export.separator, "none" if by_tag else None
        separator = next((one for one in separators if one is not None), None)
        listed = TagList.stated(table, roles.tags, options)
        whole = [*options.no_tag, *(listed.names if listed and options.labels else [])]
        whole += [line.cells["tag"] for line in options.vocabulary_lines]
        known = options.trained.label_names if options.trained else []
        tags = TagColumns.settle(
            tagged.select(roles.tags), separator, whole, known, export.is_matrix
        )
        counts = (given := tags.read(tagged)).counts(export.counted)
        if not (options.no_tag or tags.declared or listed):
            markers = given.no_tag_markers(items.rows)
            options = replace(options, no_tag=tuple(m for m in markers if m not in known))
        truth = TagColumns.settle(table.select(roles.truth), options.separator, whole, counts)
        if not (true := truth.read(table).counts()).total() and roles.truth:
            table.notes.append(f"{quoted(roles.truth)} holds no tag, so there is no truth.")
            roles.truth = []
        counts.update(dict.fromkeys(true, 0))  # The truth has no say in how a tag is spelt.
        if export.is_matrix and tags.declared and not listed:
            listed = TagList(tags.declared, "as the columns are named or numbered")
        listed = listed or TagList.beside(table.paths, counts)
        where = f"{tagged.name}, column {quoted(roles.tags)}"
        tag_index = TagIndex.of(counts, listed, options, where)

        table.notes += tags.notes + tag_index.notes + roles.notes
        has_voters = bool(roles.tags and (roles.labeller or (items.is_grouped and not by_tag)))
        if has_voters and export.answers is None:
            named = repr(roles.labeller) if roles.labeller else "not named, but one a line"
            table.notes.append(f"Labellers: {named} (--labeller).")
        own = [title for title in items.differing if title not in (*roles.tags, roles.labeller)]
        return cls(roles, tags, truth, tag_index, has_voters, own if by_tag else None), given

    def count_spellings(self, table: Table) -> Counter[str]:
        counts = self.tags.read(table.tagged).counts(table.export.counted)
        counts.update(dict.fromkeys(self.truth.read(table).counts(), 0))
        return counts

    def dataset(
        self,
        table: Table,
        items: Items,
        features: Features,
        options: ReadOptions,
        given: LongTable | None = None,
        store: Callable[[sparse.csr_array], Matrix] = compact,
    ) -> Dataset:
        """`given` are the table's tags, if they have been read. `store` is given each CSR array."""
        roles, tag_index, tagged = self.roles, self.tag_index, table.tagged
        lines, tags = tag_index.pairs(given or self.tags.read(tagged))
        shape = len(items.table), len(tag_index.names)
        tagging = Tagging(store(count_matrix(items.rows[lines], tags, shape) > 0))
        if roles.truth:
            # Where the answers are kept apart, the truth stands with the rows.
            is_apart = tagged is not table
            rows, true = tag_index.pairs(self.truth.read(items.table if is_apart else table))
            rows = rows if is_apart else items.rows[rows]
            tagging.truth = store(count_matrix(rows, true, shape) > 0)
        data = build_dataset(
            table.name,
            replace(tagging, names=tag_index.names),
            features,
            TableSource.of(table, items.rows, self.tags, tag_index, self.line_columns),
            options,
            notes=table.notes,
            ids=ids.read_ids(items.table, roles.id),
            is_test=read_split(items.table[roles.split]) if roles.split else None,
            row_numbers=items.numbers,
            n_file_rows=items.n_items,
        )
        if self.has_voters and options.annotations is None:
            who = tagged[roles.labeller] if roles.labeller else None
            labellers.record_votes(data, items.rows, who, lines, tags)
        elif options.annotations is None and len(votes := self.tags.votes(tagged)):
            data.votes = store(count_matrix(items.rows[lines], tags, shape, votes))
            data.voters = np.full(shape[0], votes.max(), dtype=np.int32)
            data.notes.append(f"Every row is taken to have had {votes.max():.0f} labellers.")
        return data
