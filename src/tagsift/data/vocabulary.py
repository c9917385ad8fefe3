"""What the tags mean: their descriptions, and which tag is a kind of which."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift._state import storable
from tagsift.data.messages import quoted
from tagsift.data.spellings import Spellings
from tagsift.data.tag_table import TagLine
from tagsift.data.tags import tag_key

# {{name}} and ${name} belong to other template languages, which a description may quote.
_BRACES = re.compile(r"(?<![{$])\{([^{}]+)\}(?!\})")


@storable("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """The description and the parent of each tag that has one, by name. No parents form a cycle."""

    descriptions: dict[str, str] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)

    def describe(self, tag: str, row: Mapping[str, object] | None = None) -> str:
        """A tag's description, or "". Each ``{column}`` that `row` has is filled in.

        >>> Vocabulary({"cure": "It cures {illness}."}).describe("cure", {"illness": "scurvy"})
        'It cures scurvy.'
        """

        def filled(braces: re.Match[str]) -> str:
            return braces[0] if row is None or braces[1] not in row else _as_text(row[braces[1]])

        return _BRACES.sub(filled, self.descriptions.get(tag, ""))

    def ancestors(self, tag: str) -> Iterator[str]:
        """A tag's parent, that tag's parent, and so on."""
        while tag in self.parents:
            yield (tag := self.parents[tag])

    def parent_indices(self, label_names: Sequence[str]) -> Array:
        """For each tag, the index of its nearest ancestor among `label_names`, or -1."""
        index = {name: at for at, name in enumerate(label_names)}
        above = ((index[up] for up in self.ancestors(tag) if up in index) for tag in label_names)
        return np.array([next(indices, -1) for indices in above], dtype=int)


def match_vocabulary(
    lines: list[TagLine], label_names: Sequence[str], columns: Iterable[str]
) -> tuple[Vocabulary, list[str]]:
    """The vocabulary, spelt as the data's tags and `columns` are, and the tags that only it has."""
    from tagsift.data.tables.names import same

    entries: dict[str, tuple[str, str]] = {}
    names, places = _as_in_data(lines, label_names), {}
    titles = {same(title): title for title in columns}
    known = [*dict.fromkeys([*label_names, *names])]
    spellings = Spellings(known)
    for (where, cells), tag in zip(lines, names, strict=True):
        description, parent = cells["description"], cells["parent"]
        for named in _BRACES.findall(description):
            if same(named) in titles:
                description = description.replace(f"{{{named}}}", f"{{{titles[same(named)]}}}")
            elif named.isidentifier():
                raise InputError(
                    f"{where}: the description of {tag!r} names the column {named!r}, but the "
                    f"data's feature columns are {quoted(titles.values()) or 'unnamed'}. Name one "
                    f"of those, or write {{{{{named}}}}} if you mean no column."
                )
        if parent and not spellings.find(parent):
            raise InputError(
                f"{where}: {parent!r}, the parent of {tag!r}, is no tag of the data or of the "
                "vocabulary. Correct it, or give it a line of its own."
            )
        entry = description, parent and known[spellings.find_tag(parent, where)]
        if entries.setdefault(tag, entry) != entry:
            raise InputError(
                f"{where}: {tag!r} is listed again, with another description or parent. Keep one "
                "of its lines."
            )
        places[tag] = where
    descriptions = {tag: description for tag, (description, _) in entries.items() if description}
    parents = {tag: parent for tag, (_, parent) in entries.items() if parent}
    if cycle := find_cycle(parents):
        raise InputError(
            f"{places[cycle[0]]}: the parents form a cycle, {' -> '.join(map(repr, cycle))}. "
            "Leave the parent of the most general tag blank."
        )
    return Vocabulary(descriptions, parents), known[len(label_names) :]


def find_cycle(links: Mapping[str, str]) -> list[str]:
    """Names that lead from each to the next and end where they began, or none."""
    try:
        TopologicalSorter({name: [linked] for name, linked in links.items()}).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def _as_in_data(lines: list[TagLine], label_names: Sequence[str]) -> list[str]:
    """Each line's tag as the data spells it, or else as the first line with that tag does."""
    in_data, listed = Spellings(label_names), {tag_key(line.cells["tag"]) for line in lines}
    names, unused = [], dict[str, str]()
    for where, cells in lines:
        if not (tag := cells["tag"]):
            raise InputError(f"{where} has no tag. Name one, or remove the line.")
        # A spreadsheet turns 007 into 7. But where 1.1 and 1.10 are both listed, they are two tags.
        keys = [tag_key(label_names[at]) for at in in_data.find(tag)]
        if any(key == tag_key(tag) or key not in listed for key in keys):
            names.append(label_names[in_data.find_tag(tag, where)])
        else:
            names.append(unused.setdefault(tag_key(tag), tag))
    return names


def _as_text(cell: object) -> str:
    import pandas as pd

    if pd.isna(cell) is True:
        return ""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
