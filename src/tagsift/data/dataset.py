"""Rows, their candidate tags, and where they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._labels import read_labels
from tagsift.data.merging import Merges
from tagsift.data.tags import widened
from tagsift.data.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd

    from tagsift.data.features import ColumnKind, Featuriser


class Source(Protocol):
    """The file that a data set was read from."""

    @property
    def paths(self) -> list[Path]:
        """Every file that was read, so that no output replaces one."""

    @property
    def description(self) -> str:
        """The format, in a few words."""

    def write_cleaned(self, data: "Dataset", kept: Matrix, folder: Path) -> list[Path]:
        """Write ``cleaned.<format>`` into `folder`: the same file, whose tags are now `kept`.

        `kept` is 0/1, with a column for each of ``data.label_names``, whose last names may be
        new to the file. Returns the files written, the main one first.
        """


@dataclass(eq=False, repr=False)
class Dataset:
    """A partial multi-label data set.

    Attributes
    ----------
    X : ndarray or CSR array of shape (n_rows, n_features)
    candidates : ndarray or CSR array of shape (n_rows, n_labels)
        The tags as given, 0/1. Sparse if the file stores them so, or they are too many to hold.
        They may be passed in any form that ``fit`` takes, such as a list of tag names a row.
    truth : like `candidates`, or None
        The true tags, where the file has them. No method sees these.
    label_names : list of str
    ids : list of str
        Each row's id, or its number from 1 where the file has none.
    votes : like `candidates`, or None
        How many labellers gave each tag.
    voters : ndarray of shape (n_rows,), or None
        How many labellers saw each row.
    annotations : DataFrame or None
        Who gave each tag: ``row`` (from 0), ``labeller`` and ``tag``. An empty tag means that the
        labeller saw the row and gave none.
    is_test : boolean ndarray of shape (n_rows,), or None
        The rows that the column named by ``split=`` holds out.
    vocabulary : Vocabulary
        The tags' ``descriptions`` and ``parents``, by name. Empty unless ``vocabulary=`` gave them.
    notes : list of str
        What was chosen or mended while reading.
    """

    X: Matrix
    candidates: Matrix
    truth: Matrix | None = None
    label_names: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    votes: Matrix | None = field(default=None, kw_only=True)
    voters: Array | None = field(default=None, kw_only=True)
    annotations: "pd.DataFrame | None" = field(default=None, kw_only=True)
    is_test: Array | None = field(default=None, kw_only=True)
    vocabulary: Vocabulary = field(default_factory=Vocabulary, kw_only=True)
    notes: list[str] = field(default_factory=list, kw_only=True)
    # Each row's place among the file's data rows, from 1. Unlabelled rows leave gaps.
    row_numbers: Array = field(default_factory=lambda: np.empty(0, int), kw_only=True)
    # The raw feature columns of a table, their kinds, and the fitted steps that made X from them.
    records: "pd.DataFrame | None" = field(default=None, kw_only=True)
    kinds: "dict[str, ColumnKind]" = field(default_factory=dict, kw_only=True)
    featuriser: "Featuriser | None" = field(default=None, kw_only=True)
    # What a model must remember to line up the features of another benchmark file with these.
    feature_layout: dict[str, Any] = field(default_factory=dict, kw_only=True)
    source: Source | None = field(default=None, kw_only=True)
    # The files that options name, such as --annotations.
    other_inputs: list[Path] = field(default_factory=list, kw_only=True)
    # The merges that have been applied, which a model must apply to new rows too, and the
    # candidates before them.
    merges: Merges = field(default_factory=Merges, kw_only=True)
    unmerged: Matrix | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.X, list | tuple):
            self.X = np.asarray(self.X)
        self.candidates = self._as_matrix(self.candidates, "The candidates")
        self.truth = None if self.truth is None else self._as_matrix(self.truth, "The true tags")
        n_rows, n_labels = self.candidates.shape
        if self.featuriser is not None:
            self.kinds = self.featuriser.kinds
        if not len(self.row_numbers):
            self.row_numbers = np.arange(1, n_rows + 1)
        self.label_names = list(self.label_names) or [str(label) for label in range(n_labels)]
        self.ids = list(self.ids) or [str(number) for number in self.row_numbers]

    def _as_matrix(self, tags: Matrix | Sequence[object], what: str) -> Matrix:
        if sparse.issparse(tags) or (isinstance(tags, np.ndarray) and tags.ndim == 2):
            return tags
        matrix, names = read_labels(tags, what, list(self.label_names) or None)
        self.label_names = list(self.label_names) or names or []
        return matrix.astype(np.int8)

    def __repr__(self) -> str:
        truth = "without" if self.truth is None else "with"
        (n_rows, n_labels), n_features = self.candidates.shape, self.X.shape[1]
        return f"<Dataset: {n_rows} rows, {n_features} features, {n_labels} tags, {truth} truth>"

    @property
    def input_paths(self) -> list[Path]:
        return [*(self.source.paths if self.source else []), *self.other_inputs]

    def with_tags(self, names: Sequence[str]) -> "Dataset":
        """The same rows with further tags, which none of them has."""
        label_names = [*self.label_names, *names]
        return replace(
            self,
            label_names=label_names,
            candidates=widened(self.candidates, len(label_names)),
            truth=None if self.truth is None else widened(self.truth, len(label_names)),
            votes=None if self.votes is None else widened(self.votes, len(label_names)),
        )

    @property
    def candidates_in_file(self) -> Matrix:
        """The tags before any merge, from which the cleaned copy starts."""
        return self.candidates if self.unmerged is None else self.unmerged

    def split(self, train: Array, test: Array) -> tuple["Dataset", "Dataset"]:
        """Two data sets by row index, whose features are fitted on the `train` rows alone."""
        training, testing = self._take(train), self._take(test)
        if self.featuriser is not None and self.records is not None:
            training.featuriser, training.X = self.featuriser.refit(training.records)
            testing.featuriser = training.featuriser
            testing.X = training.featuriser.transform(testing.records)
        return training, testing

    def _take(self, rows: Array) -> "Dataset":
        by_row = ["X", "candidates", "truth", "votes", "voters", "is_test", "row_numbers"]
        present = [name for name in by_row if getattr(self, name) is not None]
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in present},
            ids=[self.ids[row] for row in rows],
            records=None if self.records is None else self.records.iloc[rows],
            annotations=None if self.annotations is None else _of_rows(self.annotations, rows),
            source=None,
            unmerged=None,
        )


def _of_rows(annotations: "pd.DataFrame", rows: Array) -> "pd.DataFrame":
    """The annotations of `rows`, which are numbered anew."""
    import pandas as pd

    renumbered = pd.DataFrame({"row": np.arange(len(rows)), "before": rows})
    taken = renumbered.merge(annotations.rename(columns={"row": "before"}), on="before")
    return taken.drop(columns="before")
