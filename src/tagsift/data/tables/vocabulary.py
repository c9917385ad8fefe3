"""The distinct tags of a table, and the matrix of which row has which."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.decoding import decode
from tagsift.data.messages import quoted
from tagsift.data.tables.table import Column
from tagsift.data.tags import places_in_model, tag_key

_MOST_DENSE_CELLS = 50_000_000
_NAME_FILES = ("labels.txt", "tags.txt", "classes.txt", "emotions.txt")


@dataclass
class Vocabulary:
    names: list[str]
    # The index in `names` of every spelling in the file.
    indices: dict[str, int]
    # How each tag is written when it is added to a row.
    written: list[str]
    notes: list[str] = field(default_factory=list)
    # The file that names numbered tags, which a cleaned copy needs beside it too.
    file: Path | None = None

    @classmethod
    def from_spellings(cls, counts: Counter[str], where: str) -> "Vocabulary":
        """Spellings that differ only in case or spacing are one tag, under the commonest."""
        limits.check_tag_count(len(set(map(tag_key, counts))), where)
        groups: dict[str, list[str]] = {}
        for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
            groups.setdefault(tag_key(spelling), []).append(spelling)
        keys = sorted(groups, key=natural_order)
        indices = {spelling: at for at, key in enumerate(keys) for spelling in groups[key]}
        written = [groups[key][0] for key in keys]
        names = [unicodedata.normalize("NFC", tag) for tag in written]
        merged = [groups[key] for key in keys if groups[key][1:]]
        notes = [f"{quoted(group)} are read as one tag, {group[0]!r}." for group in merged[:5]]
        if merged[5:]:
            notes.append(f"{len(merged) - 5:,} more tags have spellings that are read as one.")
        return cls(names, indices, written, notes)

    @classmethod
    def from_file(cls, path: Path, spellings: Iterable[str], where: str) -> "Vocabulary":
        """Tags given as numbers from 0, or by name, and a file that lists their names."""
        lines = decode(archives.read_bytes(path), str(path)).content.rstrip().splitlines()
        names = [line.strip() for line in lines]
        limits.check_tag_count(len(names), str(path))
        by_name = {tag_key(name): at for at, name in enumerate(names)}
        if not all(names) or len(by_name) < len(names) or not names:
            raise InputError(
                f"{path} has a blank or repeated line. List each tag once, one a line."
            )
        spellings = list(spellings)
        are_names = all(tag_key(spelling) in by_name for spelling in spellings)
        are_numbers = not are_names and all(map(str.isdecimal, spellings))
        written = [str(at) for at in range(len(names))] if are_numbers else names
        lookup = {tag_key(tag): at for at, tag in enumerate(written)}
        if unknown := [spelling for spelling in spellings if tag_key(spelling) not in lookup]:
            raise InputError(
                f"{where} has the tag {quoted(unknown)}, and {path} does not: it names "
                f"{len(names)} tags, numbered from 0. Add to it, or name another with --labels."
            )
        indices = {spelling: lookup[tag_key(spelling)] for spelling in spellings}
        notes = [f"Tag names: {path.name}{', from 0' if are_numbers else ''} (--labels)."]
        return cls(names, indices, written, notes, path)

    def for_model(self, wanted: list[str]) -> "Vocabulary":
        """The same tags in a model's order. One that it was not trained with has the index -1."""
        notes = list(self.notes)
        moved = places_in_model(self.names, wanted, notes)
        written = dict(zip(moved, self.written, strict=True))
        return Vocabulary(
            wanted,
            {spelling: moved[at] for spelling, at in self.indices.items()},
            [written.get(at, name) for at, name in enumerate(wanted)],
            notes,
            self.file,
        )

    def counts(self, lists: Column) -> Matrix:
        """How often each row lists each tag, as a CSR array."""
        encoded = pc.list_flatten(lists).dictionary_encode()
        lookup = np.array([self.indices[tag] for tag in encoded.dictionary.to_pylist()], dtype=int)
        rows = np.repeat(np.arange(len(lists)), pc.list_value_length(lists).to_numpy())
        tags = lookup[encoded.indices.to_numpy()]
        places = rows[tags >= 0].astype(np.int32), tags[tags >= 0].astype(np.int32)
        shape = len(lists), len(self.names)
        return sparse.csr_array((np.ones(len(places[0]), dtype=np.int32), places), shape=shape)


def count_spellings(lists: Column) -> Counter[str]:
    spellings, counts = pc.value_counts(pc.list_flatten(lists)).flatten()
    return Counter(dict(zip(spellings.to_pylist(), counts.to_pylist(), strict=True)))


def names_file_beside(path: Path) -> Path | None:
    return next(filter(Path.is_file, map(path.with_name, _NAME_FILES)), None)


def compact(matrix: Matrix) -> Matrix:
    """A CSR array as a dense one, unless that would be large."""
    return matrix if matrix.shape[0] * matrix.shape[1] > _MOST_DENSE_CELLS else matrix.toarray()


def natural_order(key: str) -> tuple[str, str]:
    """Puts "tag 2" before "tag 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), key), key
