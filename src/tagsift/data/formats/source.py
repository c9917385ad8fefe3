"""The last step of every benchmark format: features, a `Source`, and the `Dataset`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data.building import Features, Tagging, build_dataset
from tagsift.data.dataset import Dataset
from tagsift.data.formats.columns import Columns, make_features
from tagsift.data.options import ReadOptions

_FOR_TABLES = ("image", "separator", "no_tag", "split", "labeller")


@dataclass(frozen=True)
class BenchmarkSource:
    """`rewrite` takes (candidates, kept, folder)."""

    paths: list[Path]
    description: str
    rewrite: Callable[[Matrix, Matrix, Path], list[Path]] | None

    def to_dataset(
        self,
        columns: Columns,
        tagging: Tagging,
        options: ReadOptions,
        notes: list[str],
        **rows: Any,
    ) -> Dataset:
        """`rows` are further keywords of `build_dataset`."""
        where, n_rows = str(self.paths[0]), columns.values.shape[0]
        features = Features(np.empty((n_rows, 0)))
        if n_rows and options.features is None:
            features = make_features(columns, options, where, notes)
        source = self if options.trained is None else replace(self, rewrite=None)
        return build_dataset(where, tagging, features, source, options, notes=notes, **rows)

    def write_cleaned(self, data: Dataset, kept: Matrix, folder: Path) -> list[Path]:
        if self.rewrite is None:
            raise InputError(
                f"{self.paths[0]} was read for a model. Load it without one to clean it."
            )
        if kept.shape != data.candidates.shape:
            raise InputError(f"The kept tags are {kept.shape}, not {data.candidates.shape}.")
        return self.rewrite(data.candidates, kept, folder)


def refuse_options(options: ReadOptions, where: str, kind: str, *names: str) -> None:
    """An option that a format has no use for would otherwise be ignored in silence."""
    for name in (*names, *_FOR_TABLES):
        if getattr(options, name):
            flag = name.replace("_", "-")
            raise InputError(f"{where}: --{flag} has no meaning for {kind}. Leave it out.")
