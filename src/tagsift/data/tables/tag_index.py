"""The distinct tags of a table, and which of them each spelling means."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data import archives, limits
from tagsift.data.decoding import decode
from tagsift.data.messages import no_such_file, quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import Table
from tagsift.data.tables.tag_columns import LongTable
from tagsift.data.tags import indices_in_model, tag_key

_NAME_FILES = ("labels.txt", "tags.txt", "classes.txt", "emotions.txt")
# Annif's vocabulary has a subject's URI, and then its label.
_SUBJECT = re.compile(r"<(\S+://\S+)>(?:\t.*)?")


class TagList(NamedTuple):
    """The tags in order, as the user or the format lists them. A cell may give a tag's index."""

    names: list[str]
    origin: str
    # A cleaned copy needs this file beside it too.
    file: Path | None = None

    @classmethod
    def stated(cls, table: Table, titles: list[str], options: ReadOptions) -> "TagList | None":
        if isinstance(options.labels, tuple):
            return cls(list(options.labels), "labels=")
        if options.label_path and not table.export.is_matrix:
            return cls._read(options.label_path)
        stored = table.export.tag_names.get(titles[0]) if len(titles) == 1 else None
        return cls(stored, "the file's schema") if stored else None

    @classmethod
    def beside(cls, paths: list[Path], spellings: Counter[str]) -> "TagList | None":
        """Numbered tags may be named in a file beside the table."""
        are_indices = spellings and all(re.fullmatch("0|[1-9][0-9]*", tag) for tag in spellings)
        files = [path.with_name(name) for path in paths for name in _NAME_FILES if are_indices]
        return next(map(cls._read, filter(Path.is_file, files)), None)

    @classmethod
    def _read(cls, path: Path) -> "TagList":
        if not path.is_file():
            raise no_such_file(path, "--labels ")
        lines = decode(archives.read_bytes(path), str(path)).content.rstrip().splitlines()
        return cls([_SUBJECT.sub(r"\1", line.strip()) for line in lines], path.name, path)


@dataclass(frozen=True)
class TagIndex:
    names: list[str]
    # The index in `names` of every spelling in the file, or -1 for one that is left out.
    indices: dict[str, int]
    # How each tag is written when it is added to a row.
    written: list[str]
    notes: list[str]
    listed: TagList | None
    # The spellings that say that a row has no tag.
    no_tag: list[str]
    one_label: bool = False  # whether they are read for a model whose rows have one label each

    @classmethod
    def of(
        cls, counts: Counter[str], listed: TagList | None, options: ReadOptions, where: str
    ) -> "TagIndex":
        """From how often each spelling occurs. With a model, the tags are in its order."""
        markers = set(map(tag_key, options.no_tag))
        if listed and "-1" in counts and "-1" not in listed.names:
            markers.add("-1")  # Hugging Face's number for an example with no label.
        ranked = sorted(counts, key=lambda spelling: (-counts[spelling], spelling))
        no_tag = [spelling for spelling in ranked if tag_key(spelling) in markers]
        spellings = [spelling for spelling in ranked if spelling not in no_tag]
        if not (spellings or options.trained):
            raise InputError(
                f"{where} holds no tag in any row. Tag some rows, or name another with --tags."
            )
        written, notes = _as_listed(spellings, listed, where) if listed else _commonest(spellings)
        limits.check_tag_count(len(written), where)
        names = listed.names if listed else [unicodedata.normalize("NFC", tag) for tag in written]
        order = list(range(len(names)))
        if options.trained:
            own, names = names, options.trained.label_names
            order = indices_in_model(own, names, notes, is_ordered=listed is not None)
        lookup = dict(zip(map(tag_key, written), order, strict=True))
        indices = {spelling: lookup.get(tag_key(spelling), -1) for spelling in spellings}
        by_index = dict(enumerate(names)) | dict(zip(order, written, strict=True))
        if no_tag:
            notes.append(f"{quoted(no_tag)} is read as no tag (--no-tag).")
        elif markers:
            notes.append(f"No row says {quoted(options.no_tag)} (--no-tag).")
        written = [by_index[at] for at in range(len(names))]
        one_label = options.trained is not None and options.trained.one_label
        return cls(names, indices, written, notes, listed, no_tag, one_label)

    @property
    def file(self) -> Path | None:
        return self.listed.file if self.listed else None

    def pairs(self, given: LongTable) -> tuple[Array, Array]:
        """Each given tag's line and index, which is -1 if it is left out."""
        lookup = [self.indices.get(spelling, -1) for spelling in given.spellings]
        return given.lines, np.array(lookup, dtype=np.int32)[given.codes]


def _commonest(ranked: list[str]) -> tuple[list[str], list[str]]:
    """Spellings that differ only in case or spacing are one tag, written as the commonest is."""
    by_key: dict[str, list[str]] = {}
    for spelling in ranked:
        by_key.setdefault(tag_key(spelling), []).append(spelling)
    groups = [by_key[key] for key in sorted(by_key, key=natural_order)]
    merged = [group for group in groups if group[1:]]
    notes = [f"{quoted(group)} are read as one tag, {group[0]!r}." for group in merged[:5]]
    if merged[5:]:
        notes.append(f"{len(merged) - 5:,} more tags have spellings that are read as one.")
    return [group[0] for group in groups], notes


def _as_listed(spellings: list[str], listed: TagList, where: str) -> tuple[list[str], list[str]]:
    """The listed tags, written as their names or as their numbers."""
    names, origin, keys = listed.names, listed.file or listed.origin, {*map(tag_key, listed.names)}
    if not all(names) or len(keys) < len(names) or not names:
        raise InputError(f"{origin} has a blank or repeated tag. List each once, one a line.")
    are_numbers = all(map(str.isdecimal, spellings)) and not keys >= {*map(tag_key, spellings)}
    written = list(map(str, range(len(names)))) if are_numbers else names
    keys = set(map(tag_key, written))
    if unknown := [spelling for spelling in spellings if tag_key(spelling) not in keys]:
        raise InputError(
            f"{where} has the tag {quoted(unknown)}, and {origin} does not: it names "
            f"{len(names)} tags, numbered from 0. Add to it, or name another with --labels."
        )
    return written, [f"Tag names: {listed.origin}{', from 0' * are_numbers} (--labels)."]


def natural_order(key: str) -> tuple[str, str]:
    """Puts "tag 2" before "tag 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), key), key
