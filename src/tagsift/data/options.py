"""What a user may say about how to read a file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagsift.data.features import Featuriser


@dataclass(frozen=True)
class Trained:
    """What a fitted model expects of new rows."""

    n_features: int
    label_names: list[str]
    featuriser: "Featuriser | None"
    feature_layout: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `tagsift.load`. With `trained`, the file need not have tags."""

    tags: tuple[str, ...] = ()
    truth: tuple[str, ...] = ()
    id: str | None = None
    text: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    labels: str | int | Path | None = None
    encoder: str | None = None
    trained: Trained | None = None
