"""How every part of a folder is read: settled once, so that no two parts can disagree.

The columns' roles and the featuriser come from a sample of the rows, and the tags from all of them.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from tagsift._arrays import Array
from tagsift._blocks import results, tasks
from tagsift._errors import InputError
from tagsift.data.building import Features, with_vocabulary_and_merges
from tagsift.data.dataset import Dataset
from tagsift.data.features import ColumnKind
from tagsift.data.folders.listing import Folder
from tagsift.data.folders.parts import ItemRowGroups, RowGroups
from tagsift.data.folders.whole import DESCRIPTION, joined_table
from tagsift.data.options import ReadOptions, Trained
from tagsift.data.tables import exports
from tagsift.data.tables.containers.columnar import arrow_table
from tagsift.data.tables.feature_columns import trained_features
from tagsift.data.tables.ids import id_cells
from tagsift.data.tables.items import gather_items
from tagsift.data.tables.kinds import read_records
from tagsift.data.tables.labellers import Annotations, record_votes
from tagsift.data.tables.reading import Reading, read_with_choices
from tagsift.data.tables.roles import Roles, match_trained
from tagsift.data.tables.table import Table
from tagsift.data.tables.tag_index import TagIndex
from tagsift.data.vocabulary import Vocabulary

_SAMPLE_ROWS, _SAMPLE_BYTES = 50_000, 64 * 2**20
# A column that counts the rows is known by its first cells.
_FIRST_ROWS = 200
# A model has settled its features already, so that only the id is left to find.
_PARTS_FOR_A_MODEL = 4


@dataclass(frozen=True)
class Layout:
    """All that a worker needs to read any part."""

    reading: Reading
    trained: Trained
    home: Path  # where paths of pictures start
    # Whether a line may be no row by itself, so that the folder is read through `items`.
    has_items: bool
    keeps_unlabelled: bool
    # Where no features are wanted: the texts and pictures by which a person knows a row.
    shown_kinds: dict[str, ColumnKind] | None = None
    # ``--annotations``, and the long table of its tags.
    annotations: tuple[Annotations, Array, Array] | None = None
    # What the tags mean, and those that only the vocabulary lists.
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    unused_tags: tuple[str, ...] = ()

    @property
    def roles(self) -> Roles:
        return self.reading.roles

    @property
    def tag_index(self) -> TagIndex:
        return self.reading.tag_index

    @property
    def label_names(self) -> list[str]:
        return [*self.tag_index.names, *self.unused_tags]

    def open(self, part: RowGroups, titles: Iterable[str | None] | None = None) -> Table:
        """The cells of a part: at least those of `titles`, or all."""
        if isinstance(part, ItemRowGroups):
            table = self.open(part.stored).take(part.lines)
            export = replace(table.export, answers=part.export.answers, rows=part.export.rows)
            return replace(table, export=replace(export, counted=None))
        are_all = titles is None or self.has_items  # An export is known by all its columns.
        stored = part.read(None if are_all else _stored_names(part, filter(None, titles or ())))
        writing = {"compression": part.file.writing["compression"]}
        table = arrow_table(stored, str(part.file.path), DESCRIPTION, writing)
        positions = range(part.start_in_file + 1, part.start_in_file + part.n_rows + 1)
        table = replace(table, positions=positions, folder=self.home, has_fixed_columns=True)
        return exports.adapt(table, ReadOptions(tags=tuple(self.roles.tags)))

    def features(
        self, part: RowGroups, rows: Array | None = None, records_only: bool = False
    ) -> Features:
        """The features of some `rows` of a part, or of all. The raw columns alone cost less."""
        titles = list(self.roles.trained.values()) or None
        table = self.open(part, titles if self.shown_kinds is None else self.shown_kinds)
        table = table if rows is None else table.take(rows)
        if (kinds := self.shown_kinds) is not None:
            return Features(np.empty((len(table), 0)), read_records(table, kinds, {}), kinds=kinds)
        return trained_features(table, self.roles, self.trained, records_only)

    def labelled(self, part: RowGroups, table: Table) -> Dataset:
        """A part's ids, tags, truth and votes, as CSR arrays. It has no features."""
        items = gather_items(table, None, keep_unlabelled=True)
        numbers = part.numbers if isinstance(part, ItemRowGroups) else items.numbers + part.start
        items, features = items._replace(numbers=numbers), Features(np.empty((part.n_rows, 0)))
        data = self.reading.dataset(table, items, features, ReadOptions(), store=sparse.csr_array)
        if self.annotations is not None:
            given, lines, tags = self.annotations
            record_votes(data, given.rows(data.ids, data.row_numbers), given.labellers, lines, tags)
        data = self.trained.merges.apply(data.with_tags(self.unused_tags))
        return replace(data, vocabulary=self.vocabulary)

    def read_labelled(self, part: RowGroups) -> Dataset:
        roles = self.roles
        titles = [*roles.tags, *roles.truth, roles.id, roles.labeller, roles.split]
        return self.labelled(part, self.open(part, titles))

    def read_ids(self, part: RowGroups) -> list[str]:
        return id_cells(self.open(part, [title])[title]) if (title := self.roles.id) else []

    def read_spellings(self, part: RowGroups) -> Counter[str]:
        table = self.open(part, [*self.roles.tags, *self.roles.truth])
        return self.reading.count_spellings(table)


def settle(folder: Folder, options: ReadOptions) -> tuple[Layout, Dataset]:
    """The layout, and a data set with no rows that has the names, the featuriser and the notes."""
    if options.features is not None and options.features is not False:
        raise InputError(
            "--scheduler takes the features from the folder's own columns. Store the vectors in "
            "a column of lists, or leave --scheduler out."
        )
    lines = _draw_lines(folder, _PARTS_FOR_A_MODEL if options.trained else len(folder.parts))
    layout, sample = _settle_on(folder, lines, options)
    if layout.roles.id and not layout.has_items and len(lines) < folder.n_rows:
        # A small sample seldom has two lines of one item, so look for more lines of its ids.
        search = tasks(partial(_lines_of, layout, set(sample.ids) - {""}), folder.parts)
        more = np.setdiff1d(np.concatenate(list(results(search, "Reading the ids"))), lines)
        if len(more):
            lines = np.union1d(lines, more[: len(lines)])
            layout, sample = _settle_on(folder, lines, options)
    reading = layout.reading
    notes = [note for note in sample.notes if note not in reading.tag_index.notes]
    if len(lines) < folder.n_rows:
        notes.append(f"These choices rest on a sample of {len(lines):,} of {folder.n_rows:,} rows.")
    if layout.roles.tags:
        counts = Counter[str]()
        for found in results(tasks(layout.read_spellings, folder.parts), "Listing the tags"):
            counts.update(found)
        own = replace(options, no_tag=options.no_tag or tuple(layout.tag_index.no_tag))
        tag_index = TagIndex.of(counts, layout.tag_index.listed, own, str(folder.path))
        layout = replace(layout, reading=replace(reading, tag_index=tag_index))
    names = layout.tag_index.names
    no_tags = sparse.csr_array((0, len(names)), dtype=np.int8)
    schema = Dataset(sample.X[:0].copy(), no_tags, None, names, featuriser=sample.featuriser)
    schema.kinds, schema.feature_layout = sample.kinds, sample.feature_layout
    schema.notes = notes + layout.tag_index.notes
    if options.annotations is not None:
        given = Annotations.open(options)
        matching = tasks(partial(_is_annotated, layout, given), folder.parts)
        given.check_matched(reduce(np.logical_or, results(matching, "Matching the ids")))
        layout = replace(layout, annotations=(given, *given.pairs(names, options)))
        schema.notes.append(given.note)
    if options.annotations is not None or sample.annotations is not None:
        schema.annotations = pd.DataFrame({"row": np.empty(0, int), "labeller": "", "tag": ""})
    schema = with_vocabulary_and_merges(schema, options)
    unused = tuple(schema.label_names[len(names) :])
    return replace(layout, vocabulary=schema.vocabulary, unused_tags=unused), schema


def _draw_lines(folder: Folder, most_parts: int) -> Array:
    """The first lines, and the same random ones every time."""
    n_rows, share = folder.n_rows, _SAMPLE_BYTES / max(folder.n_bytes, 1)
    size = min(_SAMPLE_ROWS, max(int(share * n_rows), _FIRST_ROWS), n_rows)
    drawn = np.random.default_rng(0).choice(n_rows, size, replace=False)
    lines = np.union1d(drawn, np.arange(min(_FIRST_ROWS, n_rows)))
    by_part = list(_by_part(folder, lines).values())
    return np.concatenate(by_part[:: -(-len(by_part) // most_parts)])


def _by_part(folder: Folder, lines: Array) -> dict[int, Array]:
    pieces = np.split(lines, np.searchsorted(lines, [part.start for part in folder.parts[1:]]))
    return {at: piece for at, piece in enumerate(pieces) if len(piece)}


def _settle_on(folder: Folder, lines: Array, options: ReadOptions) -> tuple[Layout, Dataset]:
    by_part = _by_part(folder, lines)
    taking = tasks(_take, [folder.parts[at] for at in by_part], by_part.values())
    table = joined_table(folder, list(results(taking, "Reading a sample")))
    table.positions = (lines + 1).tolist()
    labeller = options.labeller if options.annotations is None else None
    own = replace(options, annotations=None, labeller=labeller)
    sample, reading = read_with_choices(exports.adapt(table, own), own)
    trained = options.trained or Trained(sample.X.shape[1], [], sample.featuriser)
    export, roles = table.export, reading.roles
    roles.trained = match_trained(table, trained)
    has_items = bool(roles.item) or export.answers is not None or export.counted is not None
    shown = sample.kinds if options.features is False else None
    return Layout(reading, trained, table.folder, has_items, bool(options.trained), shown), sample


def _lines_of(layout: Layout, ids: set[str], part: RowGroups) -> Array:
    return part.start + np.flatnonzero([name in ids for name in layout.read_ids(part)])


def _is_annotated(layout: Layout, given: Annotations, part: RowGroups) -> Array:
    """Which lines of the annotations are about this part."""
    numbers = np.arange(part.n_rows) + part.start + 1
    return given.rows(list(dict.fromkeys(layout.read_ids(part))), numbers) >= 0


def _take(part: RowGroups, rows: Array) -> pa.Table:
    return part.read().take(rows - part.start)


def _stored_names(part: RowGroups, titles: Iterable[str]) -> set[str] | None:
    """A title is a column's trimmed name, or a path into it. None stands for all the columns."""
    owners = [set(accumulate(title.split("."), "{}.{}".format)) for title in titles]
    trimmed, wanted = {name.strip() for name in part.schema.names}, set().union(*owners)
    if any(trimmed.isdisjoint(names) for names in owners):
        return None
    return {name for name in part.schema.names if name.strip() in wanted}
