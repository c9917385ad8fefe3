"""What a user may say about how to read a file."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tagsift._arrays import Matrix
from tagsift.data.merging import Merges
from tagsift.data.tag_table import TagLine, read_tag_table
from tagsift.data.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd

    from tagsift.data.features import Featuriser

_COUNT = re.compile(r"(first:|last:|-|\+?)([0-9]{1,9})")


class Count(NamedTuple):
    """How many columns at one end are the tags."""

    size: int
    end: str | None  # "first", "last", or None if it was not said


@dataclass(frozen=True)
class Trained:
    """What a fitted model expects of new rows."""

    n_features: int
    label_names: list[str]
    featuriser: "Featuriser | None"
    feature_layout: dict[str, Any] = field(default_factory=dict)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    merges: Merges = field(default_factory=Merges)
    one_label: bool = False  # whether its rows have one label each


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `tagsift.load`. With `trained`, the file need not have tags."""

    tags: tuple[str, ...] = ()
    truth: tuple[str, ...] = ()
    id: str | None = None
    text: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    labels: str | int | Path | tuple[str, ...] | None = None
    encoder: str | None = None
    trained: Trained | None = None
    image: tuple[str, ...] = ()
    separator: str | None = None
    no_tag: tuple[str, ...] = ()
    split: str | None = None
    labeller: str | None = None
    annotations: "Path | pd.DataFrame | None" = None
    # False stands for no features at all.
    features: Path | Matrix | bool | None = None
    vocabulary: "Path | pd.DataFrame | None" = None

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """What each option that names columns was given."""
        flags = "tags", "truth", "text", "image", "ignore", "id", "split", "labeller"
        given = {flag: getattr(self, flag) or () for flag in flags}
        return {flag: (one,) if isinstance(one, str) else one for flag, one in given.items()}

    @property
    def featuriser(self) -> "Featuriser | None":
        return self.trained.featuriser if self.trained else None

    @property
    def other_inputs(self) -> list[Path]:
        others = self.annotations, self.features, self.vocabulary
        return [path for path in others if isinstance(path, Path)]

    @cached_property
    def vocabulary_lines(self) -> list[TagLine]:
        if self.vocabulary is None:
            return []
        return read_tag_table(self.vocabulary, "vocabulary", ("tag",), ("description", "parent"))

    @property
    def label_count(self) -> Count | None:
        """``--labels``, if it is a count of columns."""
        match = _COUNT.fullmatch(str(self.labels).strip().lower())
        if match is None or isinstance(self.labels, Path):
            return None
        return Count(int(match[2]), {"first:": "first", "last:": "last", "-": "last"}.get(match[1]))

    @property
    def label_path(self) -> Path | None:
        """``--labels``, if it is a file."""
        is_file = not (self.labels is None or isinstance(self.labels, tuple) or self.label_count)
        return Path(str(self.labels)) if is_file else None
