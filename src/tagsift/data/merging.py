"""Tags that the user merges, renames or deletes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._state import storable
from tagsift.data.spellings import Spellings
from tagsift.data.tag_table import read_tag_table
from tagsift.data.tags import count_matrix, find_tags, tag_key
from tagsift.data.vocabulary import Vocabulary, find_cycle

if TYPE_CHECKING:
    import pandas as pd

    from tagsift.data.dataset import Dataset

MergeSource: TypeAlias = "str | PathLike[str] | Mapping[str, str] | pd.DataFrame"

DELETE = "(delete)"


@storable("merges")
@dataclass(frozen=True)
class Merges:
    """The tag that each merged tag ends up as, or None if it is deleted.

    Tags are held by name, so that the merges also apply to a file with other tags.
    """

    into: dict[str, str | None] = field(default_factory=dict)

    def target(self, name: str) -> str | None:
        """What becomes of one of the data's `label_names`: itself, another tag, or None."""
        return self.into.get(name, name)

    def targets(self, label_names: Sequence[str]) -> Array:
        """Each tag's index after the merges, or -1. New names are numbered after `label_names`."""
        return self._placed(label_names)[0]

    def apply_to(
        self, matrix: Matrix, label_names: Sequence[str], most: Array | float = 1
    ) -> Matrix:
        """Add each tag's column to its target's, up to the `most` for all rows or for each."""
        if not self.into:
            return matrix
        targets, new_names = self._placed(label_names)
        shape = len(targets), len(targets) + len(new_names)
        sums = sparse.coo_array(matrix @ count_matrix(np.arange(len(targets)), targets, shape))
        sums.data = np.minimum(sums.data, np.broadcast_to(most, sums.shape[:1])[sums.row])
        return (sums.tocsr() if sparse.issparse(matrix) else sums.toarray()).astype(matrix.dtype)

    def apply(self, data: "Dataset") -> "Dataset":
        """`data` with its tags merged. A tag that goes keeps its column, which is left empty."""
        if not self.into:
            return data
        new_names = self._placed(data.label_names)[1]
        data = data.with_tags(new_names)
        names, targets = data.label_names, self.targets(data.label_names).tolist()
        pairs = zip(names, targets, strict=True)
        here = Merges({tag: names[at] if at >= 0 else None for tag, at in pairs})
        voters = np.inf if data.voters is None else data.voters
        return replace(
            data,
            candidates=self.apply_to(data.candidates, names),
            truth=None if data.truth is None else self.apply_to(data.truth, names),
            votes=None if data.votes is None else self.apply_to(data.votes, names, voters),
            annotations=None if data.annotations is None else here._annotations(data.annotations),
            vocabulary=here._vocabulary(data.vocabulary, set(new_names)),
            unmerged=data.candidates_in_file,
            merges=data.merges._followed_by(self),
        )

    def _placed(self, label_names: Sequence[str]) -> tuple[Array, list[str]]:
        """Each tag's target, and the new names among the targets."""
        targets, new_names = np.arange(len(label_names)), dict[str, int]()
        sources = find_tags(list(self.into), label_names)
        goals = find_tags([name or "" for name in self.into.values()], label_names)
        for source, goal, name in zip(sources, goals, self.into.values(), strict=True):
            if source < 0:
                continue
            # A goal that is itself merged is a change of case, such as "NLP" into "nlp".
            if name is not None and (
                goal < 0 or self.target(label_names[goal]) == name != label_names[goal]
            ):
                goal = new_names.setdefault(name, len(label_names) + len(new_names))
            targets[source] = -1 if name is None else goal
        return targets, list(new_names)

    def _followed_by(self, later: "Merges") -> "Merges":
        earlier = {tag: into and later.target(into) for tag, into in self.into.items()}
        return Merges({tag: into for tag, into in (later.into | earlier).items() if tag != into})

    def _annotations(self, lines: "pd.DataFrame") -> "pd.DataFrame":
        """A labeller whose tags for a row are all deleted still saw the row, and gave it none."""
        renamed = {tag: into or "" for tag, into in self.into.items()} | {"": ""}
        lines = lines.assign(tag=lines["tag"].map(renamed)).drop_duplicates()
        has_others = lines.duplicated(["row", "labeller"], keep=False)
        return lines[(lines["tag"] != "") | ~has_others].reset_index(drop=True)

    def _vocabulary(self, old: Vocabulary, new_names: set[str]) -> Vocabulary:
        """A new name takes the meaning of its tags. Children follow their parent, or move up."""
        new = Vocabulary()
        for tag in old.descriptions | old.parents:
            name = self.target(tag)
            if name is None or (name != tag and name not in new_names):
                continue
            if description := old.descriptions.get(tag):
                new.descriptions[name] = f"{new.describe(name)} {description}".strip()
            for parent in filter(None, map(self.target, old.ancestors(tag))):
                if name not in (parent, *new.ancestors(parent)):
                    new.parents.setdefault(name, parent)
        return new


def read_merges(source: "MergeSource | None", label_names: Sequence[str]) -> Merges:
    """Read a dict, or a table of ``tag`` and ``into``. A blank ``into`` leaves its tag alone.

    >>> read_merges({"a": "B", "b": "new", "c": "(delete)"}, ["a", "b", "c"])
    Merges(into={'a': 'new', 'b': 'new', 'c': None})
    """
    lines = [(where, tag, into) for where, tag, into in _lines(source) if into]
    in_data = Spellings(label_names)
    # Reversed, so that a new name is spelt as in its first line.
    new_names = {tag_key(into): into for *_, into in lines[::-1] if not in_data.find(into)}

    def name(cell: str, where: str) -> str:
        return new_names.get(tag_key(cell)) or label_names[in_data.find_tag(cell, where)]

    steps, places = dict[str, str](), {}
    for where, tag, into in lines:
        old, new = name(tag, where), DELETE if tag_key(into) == DELETE else name(into, where)
        if old == new and into in (tag, old):
            continue
        new = into if old == new else new  # Only the case or the spacing changes.
        if steps.setdefault(old, new) != new:
            raise InputError(
                f"{where}: {old!r} is merged into both {steps[old]!r} and {new!r}. Remove one of "
                "the lines."
            )
        places[old] = where
    if cycle := find_cycle(steps):
        raise InputError(
            f"{places[cycle[0]]}: the merges form a cycle, {' -> '.join(map(repr, cycle))}. "
            "Remove the line of the tag that should stay."
        )
    ends: dict[str, str | None] = {}
    for tag, end in steps.items():
        while end in steps:
            end = steps[end]
        ends[tag] = None if end == DELETE else end
    return Merges(ends)


def merge_paths(source: "MergeSource | None") -> list[Path]:
    """The file of the merges, if they are in one, so that no output replaces it."""
    return [Path(source)] if isinstance(source, str | PathLike) else []


def _lines(source: "MergeSource | None") -> list[tuple[str, str, str]]:
    """Where each merge stands, its tag, and the tag that this becomes."""
    if source is None or isinstance(source, Mapping):
        pairs = [(old, new) for old, new in (source or {}).items() if new is not None]
        return [("merge", str(old), str(new).strip()) for old, new in pairs]
    if not (merge_paths(source) or hasattr(source, "columns")):
        raise InputError(
            f"merge takes a dict, a path or a DataFrame, not a {type(source).__name__}."
        )
    lines = read_tag_table(source, "merge", ("tag", "into"))
    return [(where, cells["tag"], cells["into"]) for where, cells in lines]
