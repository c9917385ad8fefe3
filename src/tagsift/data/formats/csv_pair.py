"""Features in one CSV file and 0/1 labels in another, or both in one with a count of labels."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.dataset import Dataset
from tagsift.data.formats.columns import Columns
from tagsift.data.formats.contents import Contents, binary_tags, refuse_options, to_dataset
from tagsift.data.formats.files import BenchmarkSource, InputFile, files_beside
from tagsift.data.formats.label_option import counted_columns, label_file
from tagsift.data.formats.number_sheet import ID_NAME, NumberSheet
from tagsift.data.messages import quoted, shown
from tagsift.data.options import ReadOptions
from tagsift.data.tags import changed_rows

SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
_FEATURES_WORD = re.compile(r"(?<![a-z])(data|features?|feats?|inputs?|x)(?![a-z])")
_LABELS_WORD = "(labels?|targets?|tags|y)"
_TAGS_NAME = re.compile(r"(tag|label|candidate)s?([_ ].*)?", re.IGNORECASE)


def read_csv_pair(path: Path, options: ReadOptions) -> Dataset | None:
    """None if the file is a table like any other."""
    if options.tags or options.text:
        return None
    second, count = label_file(options), options.label_count
    partners = [] if second or count else _partners(path)
    for_model = options.trained is not None and options.trained.featuriser is None
    if not (second or count or partners or for_model):
        return None
    sheets = [NumberSheet.open(f) for f in ([second] if second else map(InputFile.read, partners))]
    label_sheets = [
        sheet
        for sheet in sheets
        if sheet.holds_labels() or (second and sheet.width > 1 and sheet.holds_numbers())
    ]
    if second and not label_sheets:
        return None
    features = NumberSheet.open(InputFile.read(path))
    if not second and (
        not features.holds_numbers()
        or (count and features.holds_prose([*options.ignore, options.id or ""]))
    ):
        return None
    if not (second or count) and any(map(_TAGS_NAME.fullmatch, features.header or [])):
        return None
    if len(label_sheets) > 1:
        files = " or ".join(str(sheet.file) for sheet in label_sheets)
        raise InputError(f"{path}: its labels could be {files}. Choose one with --labels.")
    if not (label_sheets or count or for_model):
        return None
    refuse_options(options, str(path), "a file of numbers", "truth")
    return _read(features, label_sheets[0] if label_sheets else None, options)


def _partners(path: Path) -> list[Path]:
    """``yeast_label.csv`` goes with ``yeast_data.csv`` and with ``yeast.csv``."""

    def stem(file: Path) -> str:
        return (
            Path(file.stem).stem.lower() if archives.compression_suffix(file) else file.stem.lower()
        )

    own = stem(path)
    patterns = [re.escape(own) + "[-_. ]" + _LABELS_WORD]
    for word in _FEATURES_WORD.finditer(own):
        patterns.append(
            re.escape(own[: word.start()]) + _LABELS_WORD + re.escape(own[word.end() :])
        )
    is_partner = re.compile("|".join(patterns)).fullmatch
    files = [f for f in files_beside(path) if archives.format_suffix(f) in SUFFIXES]
    # A file and its compressed twin count once.
    return list({stem(file): file for file in reversed(files) if is_partner(stem(file))}.values())


def _read(features: NumberSheet, labels: NumberSheet | None, options: ReadOptions) -> Dataset:
    where, notes = str(features.file), list[str]()
    if labels is not None:
        _check_lengths(features, labels)
    id_column = _id_column(features, options.id)
    if options.id and id_column is None:
        raise InputError(f"{where} has no column {options.id!r}. Correct --id.")
    if unknown := [name for name in options.ignore if name not in (features.header or [])]:
        raise InputError(f"{where} has no column {quoted(unknown)}. Correct --ignore.")
    skipped = {i for i, name in enumerate(features.header or []) if name in options.ignore}
    skipped |= features.empty_columns()
    ids = _ids(features, id_column)
    if id_column is not None:
        skipped.add(id_column)
        notes.append(f"Id: column {id_column + 1}. Change with --id.")
    values = features.read(skipped)
    columns = [column for column in range(features.width) if column not in skipped]

    copy, tags = None, None
    if labels is not None:
        label_ids = _id_column(labels, options.id)
        if ids and label_ids is not None:
            _order_by_id(labels, _ids(labels, label_ids), ids, where)
        ids = ids or _ids(labels, label_ids)
        others = labels.empty_columns() | (set() if label_ids is None else {label_ids})
        copy = _Copy(features.file, labels, [c for c in range(labels.width) if c not in others])
        tags = labels.read(others)[:, copy.columns]
        notes.append(f"Labels: {labels.file}. Change with --labels.")
    elif (count := options.label_count) is not None:
        is_binary = [set(values[:, column]) <= {-1, 0, 1} for column in columns]
        counted = counted_columns(count, len(columns), is_binary.__getitem__, where)
        copy = _Copy(None, features, [columns[index] for index in counted])
        tags, columns = values[:, copy.columns], sorted(set(columns) - set(copy.columns))
        notes.append(f"Labels: the {'last' if counted[0] else 'first'} {count.size} columns.")

    contents = Contents(
        Columns(values[:, columns], _names(features, columns)), None, ids=ids, notes=notes
    )
    if copy is not None:
        contents.candidates = binary_tags(tags, str(copy.sheet.file), copy.sheet.lines)
        contents.names = _names(copy.sheet, copy.columns)
    paths = [features.file.path, *([labels.file.path] if labels else [])]
    description = "a pair of CSV files" if labels else "a CSV file of numbers"
    source = BenchmarkSource(paths, description, copy.write if copy else None)
    return to_dataset(contents, source, options)


def _check_lengths(features: NumberSheet, labels: NumberSheet) -> None:
    # Over two columns, the header "0,1" looks like a row until it proves one too many.
    for sheet, other in ((features, labels), (labels, features)):
        if len(sheet.lines) == len(other.lines) + 1 and sheet.starts_with_column_numbers():
            sheet.take_header()
    shorter, longer = sorted([features, labels], key=lambda sheet: len(sheet.lines))
    if len(shorter.lines) < len(longer.lines):
        raise InputError(
            f"{shorter.file}, line {len(shorter.text.lines)}: it ends after {len(shorter.lines):,} "
            f"rows, and {longer.file} has {len(longer.lines):,}. Give both one line for each row."
        )


def _id_column(sheet: NumberSheet, given: str | None) -> int | None:
    header = sheet.header or []
    if given in header:
        return header.index(given)
    if given is not None or not sheet.lines:
        return None
    named = [column for column, name in enumerate(header) if ID_NAME.fullmatch(name)]
    for column in named or ([0] if sheet.starts_with_ids() else []):
        ids = _ids(sheet, column)
        if len(set(ids)) == len(ids):
            return column
    return None


def _ids(sheet: NumberSheet, column: int | None) -> list[str]:
    if column is None:
        return []
    return ["".join(sheet.cells(row)[column : column + 1]) for row in range(len(sheet.lines))]


def _order_by_id(labels: NumberSheet, label_ids: list[str], ids: list[str], where: str) -> None:
    if label_ids == ids:
        return
    line_of = dict(zip(label_ids, labels.lines, strict=True))
    for name in ids:
        if name not in line_of or len(line_of) != len(set(ids)):
            raise InputError(
                f"{labels.file} and {where} differ in their ids: see {shown(name)}. "
                "Give every row one line in each file."
            )
    labels.lines = [line_of[name] for name in ids]


def _names(sheet: NumberSheet, columns: list[int]) -> list[str] | None:
    if sheet.header is None:
        return None
    names = [sheet.header[column] for column in columns]
    if len(set(names)) < len(names):
        repeated = next(name for name, count in Counter(names).items() if count > 1)
        raise InputError(f"{sheet.file}: two columns are named {shown(repeated)}. Rename one.")
    return names


@dataclass(frozen=True)
class _Copy:
    features: InputFile | None  # None if they are in `sheet` too
    sheet: NumberSheet
    columns: list[int]

    def write(self, candidates: Matrix, kept: Matrix, folder: Path) -> list[Path]:
        spelling = {present: self._spelling(candidates, present) for present in (False, True)}
        changes = {}
        for row, (old, new) in changed_rows(candidates, kept).items():
            index, spans = self.sheet.lines[row] - 1, self.sheet.spans(row)
            line = self.sheet.text.lines[index]
            for tag in sorted(old ^ new, reverse=True):
                start, end = spans[self.columns[tag]]
                line = line[:start] + spelling[tag in new] + line[end:]
            changes[index] = line
        content = self.sheet.text.with_lines(changes)
        if self.features is None:
            return self.sheet.file.write_copy(folder, content)
        return [
            *self.features.write_copy(folder, self.features.content),
            *self.sheet.file.write_copy(folder, content, stem="cleaned_labels"),
        ]

    def _spelling(self, candidates: Array, present: bool) -> str:
        """As the file writes it: 1, 1.0 or True; 0 or -1."""
        if not (alike := candidates == present).any():
            return str(int(present))
        row, tag = np.unravel_index(alike.argmax(), alike.shape)
        start, end = self.sheet.spans(int(row))[self.columns[tag]]
        return self.sheet.text.lines[self.sheet.lines[row] - 1][start:end]
