"""How every part of a folder is read: settled once, so that no two parts can disagree.

The columns' roles and the featuriser come from a sample of the rows, and the tags from all of them.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._blocks import results, tasks
from tagsift.data.dataset import Dataset
from tagsift.data.folders.listing import Folder
from tagsift.data.folders.parts import Part
from tagsift.data.folders.whole import DESCRIPTION, joined_table
from tagsift.data.options import ReadOptions, Trained
from tagsift.data.tables import read_table
from tagsift.data.tables.cleaned import TableSource
from tagsift.data.tables.containers.columnar import arrow_table
from tagsift.data.tables.feature_columns import Features, match_trained, trained_features
from tagsift.data.tables.finding_tags import are_indicators, tag_names
from tagsift.data.tables.ids import read_ids
from tagsift.data.tables.indicator_columns import IndicatorColumns
from tagsift.data.tables.list_columns import ListColumns
from tagsift.data.tables.roles import Roles, find_roles
from tagsift.data.tables.spelling import Spelling
from tagsift.data.tables.table import Table
from tagsift.data.tables.vocabulary import Vocabulary, count_spellings

_SAMPLE_ROWS, _SAMPLE_BYTES = 50_000, 64 * 2**20
# A column that counts the rows is known by its first cells.
_FIRST_ROWS = 200
# A model has settled its features already, so that only the id is left to find.
_PARTS_FOR_A_MODEL = 4


@dataclass(frozen=True)
class Layout:
    """All that a worker needs to read any part."""

    roles: Roles
    indicators: list[list[str]]  # which of the tags and the truth are a column a tag
    spellings: dict[str, Spelling]
    vocabulary: Vocabulary
    trained: Trained
    matched: dict[str, str]  # the folder's column for each of the featuriser's

    def open(self, part: Part, titles: Iterable[str | None] | None = None) -> Table:
        """The cells of a part: at least those of `titles`, or all."""
        stored = part.read(None if titles is None else _stored_names(part, filter(None, titles)))
        table = arrow_table(stored, str(part.file.path), DESCRIPTION, part.file.codec)
        positions = range(part.start_in_file + 1, part.start_in_file + part.n_rows + 1)
        return replace(table, positions=positions, suffix=".parquet", spellings=self.spellings)

    def features(self, table: Table, rows: Array | None = None) -> Features:
        """The features of some `rows` of a part, or of all."""
        if rows is not None:
            columns = {title: column.take(rows) for title, column in table.columns.items()}
            table = replace(table, columns=columns, positions=[table.positions[r] for r in rows])
        return trained_features(table, replace(self.roles, left_out={}), self.trained, self.matched)

    def labelled(self, part: Part, table: Table) -> Dataset:
        """A part's ids, tags and truth, as CSR arrays. It has no features."""
        tags, truth = self._tags(table, self.roles.tags), self._tags(table, self.roles.truth)
        no_tags = sparse.csr_array((part.n_rows, len(self.vocabulary.names)), dtype=np.int8)
        return Dataset(
            np.empty((part.n_rows, 0)),
            self._matrix(tags) if tags else no_tags,
            self._matrix(truth) if truth else None,
            self.vocabulary.names,
            read_ids(table, self.roles.id),
            row_numbers=np.arange(part.n_rows) + part.start + 1,
            source=TableSource([], DESCRIPTION, table.suffix, table.render, tags, self.vocabulary),
        )

    def read_labelled(self, part: Part) -> Dataset:
        return self.labelled(
            part, self.open(part, [*self.roles.tags, *self.roles.truth, self.roles.id])
        )

    def read_features(self, part: Part) -> Matrix:
        return self.features(self.open(part, list(self.matched.values()) or None)).X

    def read_candidates(self, part: Part) -> Matrix:
        return self._matrix(self._tags(self.open(part, self.roles.tags), self.roles.tags))

    def read_spellings(self, part: Part) -> Counter[str]:
        """How often each spelling is a tag. The truth may add tags, but has no say in spelling."""
        table = self.open(part, [*self.roles.tags, *self.roles.truth])
        counts = Counter[str]()
        for titles, weight in [(self.roles.tags, 1), (self.roles.truth, 0)]:
            if tags := self._tags(table, titles):
                counts.update({tag: n * weight for tag, n in count_spellings(tags.lists).items()})
                counts.update(dict.fromkeys(tags.declared, 0))
        return counts

    def _tags(self, table: Table, titles: list[str]) -> Any:
        if titles in self.indicators:
            return IndicatorColumns.read(table, tag_names(titles))
        return ListColumns.read(table, titles) if titles else None

    def _matrix(self, tags: ListColumns | IndicatorColumns) -> Matrix:
        return self.vocabulary.counts(tags.lists).sign().astype(np.int8)


def settle(folder: Folder, options: ReadOptions) -> tuple[Layout, Dataset]:
    """The layout, and a data set with no rows that has the names, the featuriser and the notes."""
    table = _sample(folder, _PARTS_FOR_A_MODEL if options.trained else len(folder.parts))
    with warnings.catch_warnings():
        # Its count and its row would be those of the sample.
        warnings.filterwarnings("ignore", ".* true tags are not among the candidates")
        sample = read_table(table, options)
    assert isinstance(sample.source, TableSource)
    trained = options.trained or Trained(sample.X.shape[1], [], sample.featuriser)
    matched = match_trained(table, trained)
    roles = find_roles(table, options, list(matched.values()) if options.trained else [])
    of_sample = sample.source.vocabulary
    if options.trained:
        layout = Layout(replace(roles, tags=[], truth=[]), [], {}, of_sample, trained, matched)
    else:
        layout = _with_all_tags(folder, table, roles, of_sample, trained, matched)

    notes = [note for note in sample.notes if note not in of_sample.notes]
    if len(table) < folder.n_rows:
        notes.append(f"These choices rest on a sample of {len(table):,} of {folder.n_rows:,} rows.")
    names = layout.vocabulary.names
    no_tags = sparse.csr_array((0, len(names)), dtype=np.int8)
    notes += layout.vocabulary.notes
    return layout, Dataset(
        sample.X[:0].copy(), no_tags, None, names, notes=notes, featuriser=sample.featuriser
    )


def _with_all_tags(
    folder: Folder,
    sample: Table,
    roles: Roles,
    vocabulary: Vocabulary,
    trained: Trained,
    matched: dict[str, str],
) -> Layout:
    indicators = [titles for titles in (roles.tags, roles.truth) if are_indicators(sample, titles)]
    spellings: dict[str, Spelling] = {}
    known: list[str] = []
    for titles in (roles.tags, roles.truth):
        if titles and titles not in indicators:
            parts = ListColumns.read(sample, titles, known).parts
            spellings |= {part.title: part.spelling for part in parts if part.spelling}
        known = list(vocabulary.indices)
    layout = Layout(roles, indicators, spellings, vocabulary, trained, matched)

    counts = Counter[str]()
    for found in results(tasks(layout.read_spellings, folder.parts), "Listing the tags"):
        counts.update(found)
    if vocabulary.file:
        whole = Vocabulary.from_file(vocabulary.file, counts, str(folder.path))
        return replace(layout, vocabulary=whole)
    return replace(layout, vocabulary=Vocabulary.from_spellings(counts, str(folder.path)))


def draw_rows(folder: Folder, most_rows: int, most_bytes: int = sys.maxsize) -> list[Array]:
    """The same random rows every time, by their places in each part."""
    share = most_bytes / max(sum(part.n_bytes for part in folder.parts), 1)
    size = min(most_rows, max(int(share * folder.n_rows), _FIRST_ROWS), folder.n_rows)
    return by_part(folder, np.random.default_rng(0).choice(folder.n_rows, size, replace=False))


def by_part(folder: Folder, rows: Array) -> list[Array]:
    """The folder's `rows`, sorted, by their places in each part."""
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
    places = np.concatenate([part.start + 1 + at for part, at in zip(parts, rows, strict=True)])
    return replace(joined_table(folder, stored), positions=places.tolist())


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
