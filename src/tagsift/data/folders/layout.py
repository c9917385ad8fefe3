"""How every part of a folder is read: settled once, so that no two parts can disagree.

The columns' roles and the featuriser come from a sample of the rows, and the tags from all of them.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._blocks import results, tasks
from tagsift._errors import InputError
from tagsift.data.building import Features
from tagsift.data.dataset import Dataset
from tagsift.data.folders.listing import Folder
from tagsift.data.folders.parts import ItemPart, Part
from tagsift.data.folders.whole import DESCRIPTION, joined_table
from tagsift.data.options import ReadOptions, Trained
from tagsift.data.tables import exports
from tagsift.data.tables.containers.columnar import arrow_table
from tagsift.data.tables.feature_columns import trained_features
from tagsift.data.tables.ids import id_cells
from tagsift.data.tables.items import gather_items
from tagsift.data.tables.labellers import Annotations, record_votes
from tagsift.data.tables.reading import Reading, read_with_choices
from tagsift.data.tables.roles import Roles, match_trained
from tagsift.data.tables.table import Table
from tagsift.data.tables.vocabulary import Vocabulary

_SAMPLE_ROWS, _SAMPLE_BYTES = 50_000, 64 * 2**20
# A column that counts the rows is known by its first cells.
_FIRST_ROWS = 200
# A model has settled its features already, so that only the id is left to find.
_PARTS_FOR_A_MODEL = 4


@dataclass(frozen=True)
class Layout:
    """All that a worker needs to read any part."""

    options: ReadOptions
    reading: Reading
    trained: Trained
    home: Path  # where paths of pictures start
    # Whether a line may be no row by itself, so that the folder is read through `items`.
    has_items: bool
    keeps_unlabelled: bool
    # ``--annotations``, and the long table of its tags.
    annotations: tuple[Annotations, Array, Array] | None = None

    @property
    def roles(self) -> Roles:
        return self.reading.roles

    @property
    def vocabulary(self) -> Vocabulary:
        return self.reading.vocabulary

    def open(self, part: Part, titles: Iterable[str | None] | None = None) -> Table:
        """The cells of a part: at least those of `titles`, or all."""
        if isinstance(part, ItemPart):
            table = self.open(part.stored).take(part.lines)
            return replace(table, export=replace(part.export, pictures=table.export.pictures))
        are_all = titles is None or self.has_items  # An export is known by all its columns.
        stored = part.read(None if are_all else _stored_names(part, filter(None, titles or ())))
        writing = {"compression": part.file.writing["compression"]}
        table = arrow_table(stored, str(part.file.path), DESCRIPTION, writing)
        positions = range(part.start_in_file + 1, part.start_in_file + part.n_rows + 1)
        return exports.adapt(replace(table, positions=positions, folder=self.home), self.options)

    def features(self, table: Table, rows: Array | None = None) -> Features:
        """The features of some `rows` of a part, or of all."""
        table = table if rows is None else table.take(rows)
        return trained_features(table, self.roles, self.trained)

    def labelled(self, part: Part, table: Table) -> Dataset:
        """A part's ids, tags, truth and votes, as CSR arrays. It has no features."""
        if self.has_items and not isinstance(part, ItemPart):
            raise InputError(
                f"{part.file.path} has several lines for an item. Leave --scheduler out."
            )
        items = gather_items(table, None, keep_unlabelled=True)
        numbers = part.numbers if isinstance(part, ItemPart) else items.numbers + part.start
        items, features = items._replace(numbers=numbers), Features(np.empty((part.n_rows, 0)))
        data = self.reading.dataset(table, items, features, ReadOptions(), store=sparse.csr_array)
        if self.annotations is not None:
            given, lines, tags = self.annotations
            record_votes(data, given.rows(data.ids, data.row_numbers), given.labellers, lines, tags)
        return data

    def read_labelled(self, part: Part) -> Dataset:
        roles = self.roles
        titles = [*roles.tags, *roles.truth, roles.id, roles.labeller, roles.split]
        return self.labelled(part, self.open(part, titles))

    def read_features(self, part: Part) -> Matrix:
        return self.features(self.open(part, list(self.roles.trained.values()) or None)).X

    def read_candidates(self, part: Part) -> Matrix:
        roles = replace(self.roles, id=None, split=None, truth=[])
        reading = replace(self.reading, roles=roles, has_voters=False)
        alone = replace(self, reading=reading, annotations=None)
        return alone.labelled(part, self.open(part, roles.tags)).candidates

    def read_spellings(self, part: Part) -> Counter[str]:
        table = self.open(part, [*self.roles.tags, *self.roles.truth])
        return self.reading.count_spellings(table)


def settle(folder: Folder, options: ReadOptions) -> tuple[Layout, Dataset]:
    """The layout, and a data set with no rows that has the names, the featuriser and the notes."""
    if options.features is not None:
        raise InputError(
            "--scheduler takes the features from the folder's own columns. Store the vectors in "
            "a column of lists, or leave --scheduler out."
        )
    table = _sample(folder, _PARTS_FOR_A_MODEL if options.trained else len(folder.parts))
    labeller = options.labeller if options.annotations is None else None
    own = replace(options, annotations=None, labeller=labeller)
    sample, reading = read_with_choices(table, own)
    trained = options.trained or Trained(sample.X.shape[1], [], sample.featuriser)
    export, roles = table.export, reading.roles
    roles.trained = match_trained(table, trained)
    layout = Layout(
        ReadOptions(tags=tuple(roles.tags)),
        reading,
        trained,
        table.folder,
        bool(roles.item) or export.answers is not None or export.counted is not None,
        options.trained is not None,
    )
    notes = [note for note in sample.notes if note not in reading.vocabulary.notes]
    if len(table) < folder.n_rows:
        notes.append(f"These choices rest on a sample of {len(table):,} of {folder.n_rows:,} rows.")
    if roles.tags:
        counts = Counter[str]()
        for found in results(tasks(layout.read_spellings, folder.parts), "Listing the tags"):
            counts.update(found)
        vocabulary = Vocabulary.of(counts, layout.vocabulary.listed, options, str(folder.path))
        layout = replace(layout, reading=replace(reading, vocabulary=vocabulary))
    names = layout.vocabulary.names
    no_tags = sparse.csr_array((0, len(names)), dtype=np.int8)
    heading = Dataset(sample.X[:0].copy(), no_tags, None, names, featuriser=sample.featuriser)
    heading.notes = notes + layout.vocabulary.notes
    if options.annotations is not None:
        given = Annotations.open(options)
        layout = replace(layout, annotations=(given, *given.pairs(names, options)))
        matches = results(tasks(partial(_is_annotated, layout), folder.parts), "Matching the ids")
        given.check_matched(reduce(np.logical_or, matches))
        heading.notes.append(given.note)
    if options.annotations is not None or sample.annotations is not None:
        heading.annotations = pd.DataFrame({"row": np.empty(0, int), "labeller": "", "tag": ""})
    return layout, heading


def _is_annotated(layout: Layout, part: Part) -> Array:
    """Which lines of the annotations are about this part."""
    assert layout.annotations is not None
    given, numbers = layout.annotations[0], np.arange(part.n_rows) + part.start + 1
    title = layout.roles.id
    ids = id_cells(layout.open(part, [title])[title]) if title else []
    return given.rows(list(dict.fromkeys(ids)), numbers) >= 0


def draw_rows(folder: Folder, most_rows: int, most_bytes: int = sys.maxsize) -> list[Array]:
    """The same random rows every time, by their index in each part."""
    share = most_bytes / max(sum(part.n_bytes for part in folder.parts), 1)
    size = min(most_rows, max(int(share * folder.n_rows), _FIRST_ROWS), folder.n_rows)
    return by_part(folder, np.random.default_rng(0).choice(folder.n_rows, size, replace=False))


def by_part(folder: Folder, rows: Array) -> list[Array]:
    """The folder's `rows`, sorted, by their index in each part."""
    rows, starts = np.unique(rows), [part.start for part in folder.parts]
    pieces = np.split(rows, np.searchsorted(rows, starts[1:]))
    return [piece - start for piece, start in zip(pieces, starts, strict=True)]


def _sample(folder: Folder, most_parts: int) -> Table:
    drawn = draw_rows(folder, _SAMPLE_ROWS, _SAMPLE_BYTES)
    first = by_part(folder, np.arange(min(_FIRST_ROWS, folder.n_rows)))
    rows = list(map(np.union1d, drawn, first))
    wanted = [at for at in range(len(rows)) if len(rows[at])]
    wanted = wanted[:: -(-len(wanted) // most_parts)]
    parts, rows = [folder.parts[at] for at in wanted], [rows[at] for at in wanted]
    stored = list(results(tasks(_take, parts, rows), "Reading a sample"))
    numbers = np.concatenate([part.start + 1 + at for part, at in zip(parts, rows, strict=True)])
    return replace(joined_table(folder, stored), positions=numbers.tolist())


def _take(part: Part, rows: Array) -> Any:
    return part.read().take(rows)


def _stored_names(part: Part, titles: Iterable[str]) -> set[str] | None:
    """A title is a column's trimmed name, or a path into it. None stands for all the columns."""
    names: dict[str, list[str]] = {}
    for name in part.schema.names:
        names.setdefault(name.strip(), []).append(name)
    wanted = set()
    for title in titles:
        ends = [at for at, character in enumerate(f"{title}.") if character == "."]
        owners = [name for end in ends for name in names.get(title[:end], [])]
        if not owners:
            return None
        wanted.update(owners)
    return wanted
