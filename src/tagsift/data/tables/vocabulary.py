"""The distinct tags of a table, and the matrix of which row has which."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.decoding import decode
from tagsift.data.messages import no_such_file, quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import Column, flatten
from tagsift.data.tags import indices_in_model, tag_key

_NAME_FILES = ("labels.txt", "tags.txt", "classes.txt", "emotions.txt")
# Annif's vocabulary has a subject's URI, and then its label.
_SUBJECT = re.compile(r"<(\S+://\S+)>(?:\t.*)?")


@dataclass(frozen=True)
class TagList:
    """The tags in order, as the user or the format lists them. A cell may give a tag's index."""

    names: list[str]
    origin: str
    # A cleaned copy needs this file beside it too.
    file: Path | None = None

    @classmethod
    def read(cls, path: Path) -> "TagList":
        if not path.is_file():
            raise no_such_file(path, "--labels ")
        lines = decode(archives.read_bytes(path), str(path)).content.rstrip().splitlines()
        return cls([_SUBJECT.sub(r"\1", line.strip()) for line in lines], path.name, path)

    @classmethod
    def beside(cls, path: Path) -> "TagList | None":
        return next(map(cls.read, filter(Path.is_file, map(path.with_name, _NAME_FILES))), None)


@dataclass
class Vocabulary:
    names: list[str]
    # The index in `names` of every spelling in the file, or -1 for one that is left out.
    indices: dict[str, int]
    # How each tag is written when it is added to a row.
    written: list[str]
    notes: list[str] = field(default_factory=list)
    listed: TagList | None = None
    # The spellings that say that a row has no tag.
    no_tag: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, counts: Counter[str], listed: TagList | None, options: ReadOptions, where: str
    ) -> "Vocabulary":
        """From how often each spelling occurs. With a model, the tags are in its order."""
        keys = set(map(tag_key, options.no_tag))
        if listed and "-1" in counts and "-1" not in listed.names:
            keys.add("-1")  # Hugging Face's number for an example with no label.
        no_tag = [spelling for spelling, _ in counts.most_common() if tag_key(spelling) in keys]
        counts = Counter({tag: n for tag, n in counts.items() if tag not in no_tag})
        if not (counts or options.trained):
            raise InputError(
                f"{where} holds no tag in any row. Tag some rows, or name another with --tags."
            )
        found = cls._from_list(listed, counts, where) if listed else cls._from_counts(counts, where)
        if options.trained:
            found = found._for_model(options.trained.label_names)
        if no_tag:
            found.notes.append(f"{quoted(no_tag)} is read as no tag (--no-tag).")
        elif keys:
            found.notes.append(f"No row says {quoted(options.no_tag)} (--no-tag).")
        return replace(found, indices=found.indices | dict.fromkeys(no_tag, -1), no_tag=no_tag)

    @property
    def file(self) -> Path | None:
        return self.listed.file if self.listed else None

    @classmethod
    def _from_counts(cls, counts: Counter[str], where: str) -> "Vocabulary":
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
    def _from_list(cls, listed: TagList, spellings: Iterable[str], where: str) -> "Vocabulary":
        names, origin, spellings = listed.names, listed.file or listed.origin, list(spellings)
        limits.check_tag_count(len(names), str(origin))
        keys = set(map(tag_key, names))
        if not all(names) or len(keys) < len(names) or not names:
            raise InputError(f"{origin} has a blank or repeated tag. List each once, one a line.")
        are_names = all(tag_key(spelling) in keys for spelling in spellings)
        are_numbers = not are_names and all(map(str.isdecimal, spellings))
        written = [str(at) for at in range(len(names))] if are_numbers else names
        lookup = {tag_key(tag): at for at, tag in enumerate(written)}
        if unknown := [spelling for spelling in spellings if tag_key(spelling) not in lookup]:
            raise InputError(
                f"{where} has the tag {quoted(unknown)}, and {origin} does not: it names "
                f"{len(names)} tags, numbered from 0. Add to it, or name another with --labels."
            )
        indices = {spelling: lookup[tag_key(spelling)] for spelling in spellings}
        notes = [f"Tag names: {listed.origin}{', from 0' if are_numbers else ''} (--labels)."]
        return cls(names, indices, written, notes, listed)

    def _for_model(self, wanted: list[str]) -> "Vocabulary":
        is_by_position = len(wanted) == len(self.names) and self.listed is not None
        is_by_position &= set(wanted).isdisjoint(self.names) and any(
            all(map(str.isdecimal, names)) for names in (wanted, self.names)
        )
        if is_by_position:
            return replace(self, names=wanted)
        moved = indices_in_model(self.names, wanted, self.notes)
        written = dict(zip(moved, self.written, strict=True))
        return replace(
            self,
            names=wanted,
            indices={spelling: moved[at] for spelling, at in self.indices.items()},
            written=[written.get(at, name) for at, name in enumerate(wanted)],
        )

    def pairs(self, lists: Column) -> tuple[Array, Array]:
        """The long table of `lists`: each tag's line and index, which is -1 if it is left out."""
        lines, tags = flatten(lists)
        encoded = tags.dictionary_encode()
        lookup = [self.indices.get(tag, -1) for tag in encoded.dictionary.to_pylist()]
        return lines, np.array(lookup, dtype=np.int32)[encoded.indices.to_numpy()]


def count_matrix(
    rows: Array, tags: Array, shape: tuple[int, int], counts: Array | int = 1
) -> Matrix:
    """A CSR array of how often each row has each tag. A row or a tag of -1 does not count."""
    used = (rows >= 0) & (tags >= 0)
    cells = rows[used].astype(np.int32), tags[used].astype(np.int32)
    return sparse.csr_array(
        (np.broadcast_to(counts, len(rows))[used].astype(np.int32), cells), shape
    )


def count_spellings(lists: Column) -> Counter[str]:
    spellings, counts = pc.value_counts(pc.list_flatten(lists)).flatten()
    return Counter(dict(zip(spellings.to_pylist(), counts.to_pylist(), strict=True)))


def natural_order(key: str) -> tuple[str, str]:
    """Puts "tag 2" before "tag 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), key), key
