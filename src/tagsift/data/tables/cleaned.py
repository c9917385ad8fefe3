"""The cleaned copy: the user's own file, with only the changed tags changed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.tables.indicator_columns import IndicatorColumns
from tagsift.data.tables.list_columns import Change, ListColumns
from tagsift.data.tables.table import Edits
from tagsift.data.tables.vocabulary import Vocabulary
from tagsift.data.tags import changed_rows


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
        return {
            int(data.row_numbers[row]) - 1: Change(
                [spelling for tag in sorted(old - new) for spelling in spellings[tag]],
                [self.vocabulary.written[tag] for tag in sorted(new - old)],
            )
            for row, (old, new) in changed_rows(data.candidates, kept).items()
        }
