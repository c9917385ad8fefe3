"""The cleaned copy: the user's own file, with only the changed tags changed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.tables.indicator_columns import IndicatorColumns
from tagsift.data.tables.list_columns import Change, ListColumns
from tagsift.data.tables.table import Edits
from tagsift.data.tables.vocabulary import Vocabulary


@dataclass
class TableSource:
    """A table as it was when it was read."""

    paths: list[Path]
    description: str
    suffix: str
    render: Callable[[Edits], bytes]
    tags: ListColumns | IndicatorColumns | None
    vocabulary: Vocabulary

    def write_cleaned(self, data: Dataset, kept: Matrix, folder: Path) -> list[Path]:
        if self.tags is None:
            raise InputError("These rows have no tags, so there is nothing to clean.")
        written = [folder / f"cleaned{self.suffix}"]
        archives.write_bytes(written[0], self.render(self.tags.edits(self._changes(data, kept))))
        if self.vocabulary.file is not None:
            written.append(folder / "labels.txt")
            written[1].write_bytes(archives.read_bytes(self.vocabulary.file))
        return written

    def _changes(self, data: Dataset, kept: Matrix) -> dict[int, Change]:
        spellings: list[list[str]] = [[] for _ in self.vocabulary.names]
        for spelling, index in self.vocabulary.indices.items():
            if index >= 0:
                spellings[index].append(spelling)
        after, before = (sparse.csr_array(tags, dtype=int) for tags in (kept, data.candidates))
        difference = (after - before).tocoo()
        rows = (data.row_numbers[difference.row] - 1).tolist()
        changes: dict[int, tuple[list[str], list[str]]] = {}
        for row, label, sign in zip(rows, difference.col, difference.data, strict=True):
            dropped, added = changes.setdefault(row, ([], []))
            if sign < 0:
                dropped += spellings[label]
            else:
                added.append(self.vocabulary.written[label])
        return {row: Change(*change) for row, change in changes.items()}
