"""ARFF files, as Mulan and MEKA write them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift.data.building import Tagging
from tagsift.data.dataset import Dataset
from tagsift.data.formats.arff_header import Attribute, Header, read_header
from tagsift.data.formats.arff_labels import Labels, find_labels
from tagsift.data.formats.arff_rows import read_rows, split_row
from tagsift.data.formats.arff_syntax import COMMAS, WEKA
from tagsift.data.formats.columns import Columns
from tagsift.data.formats.files import InputFile
from tagsift.data.formats.numbers import binary_tags, number_text, stored_values
from tagsift.data.formats.source import BenchmarkSource, refuse_options
from tagsift.data.messages import quoted, shown
from tagsift.data.options import ReadOptions
from tagsift.data.tags import changed_rows

if TYPE_CHECKING:
    from tagsift.data.features import ColumnKind

_ID_NAME = re.compile(r"(.*[_ -])?id", re.IGNORECASE)
_KINDS: "dict[str, ColumnKind]" = {"nominal": "category", "string": "text", "date": "date"}


def read_arff(file: InputFile, options: ReadOptions) -> Dataset:
    where = str(file)
    refuse_options(options, where, "an ARFF file", "truth")
    header, cells, lines, are_weighted = _parse(file.text().lines, where)
    attributes = header.attributes

    labels = find_labels(file, header, options, _binary_columns(cells, attributes))
    notes = [labels.note]
    if are_weighted:
        notes.append("The rows' weights are not used.")
    label_attributes = [attributes[column] for column in labels.columns]
    _refuse_many_valued(label_attributes, where)
    tags = cells[:, labels.columns]
    n_rows = len(lines)
    labelled = _labelled_rows(tags, lines, options, where, notes)
    cells, tags, lines = cells[labelled], tags[labelled], lines[labelled]

    ids, columns = _split_columns(cells, attributes, labels, options, where, notes)
    names = [attribute.name for attribute in label_attributes]
    tagging = Tagging(binary_tags(tags, where, lines.tolist()), names=names)
    absent = "-1" if (stored_values(tags) == -1).any() else "0"
    copy = _Copy(file, header, labels, lines, absent)
    paths = [file.path, *([labels.file.path] if labels.file else [])]
    description = "sparse ARFF" if sparse.issparse(cells) else "ARFF"
    source = BenchmarkSource(paths, description, copy.write)
    return source.to_dataset(
        columns, tagging, options, notes, ids=ids, row_numbers=labelled + 1, n_file_rows=n_rows
    )


def _parse(lines: list[str], where: str) -> tuple[Header, Matrix, Array, bool]:
    """By Weka's rules, or by the looser ones of a file that Weka would refuse."""
    faults = []
    for dialect in (WEKA, COMMAS):
        try:
            header = read_header(lines, dialect, where)
            return header, *read_rows(lines, header, where)
        except InputError as fault:
            faults.append(fault)
    raise faults[0]


def _binary_columns(cells: Matrix, attributes: list[Attribute]) -> set[int]:
    other = ~np.isin(stored_values(cells), (-1, 0, 1)) & ~np.isnan(stored_values(cells))
    graded = cells.indices[other] if sparse.issparse(cells) else np.flatnonzero(other.any(axis=0))
    return {i for i, a in enumerate(attributes) if a.no_and_yes} - set(np.unique(graded).tolist())


def _refuse_many_valued(labels: list[Attribute], where: str) -> None:
    if label := next((label for label in labels if label.no_and_yes is None), None):
        words = label.words if label.kind == "nominal" else []
        found = f"the values {quoted(words)}" if words else f"{label.kind} values"
        fault = "has more than two values" if len(words) > 2 else "is not 0/1"
        raise InputError(
            f"{where}, line {label.line}: the label {shown(label.name)} {fault}: it takes "
            f"{found}. A tag is present or absent, so make it 0/1 or choose other --labels."
        )


def _labelled_rows(
    tags: Matrix, lines: Array, options: ReadOptions, where: str, notes: list[str]
) -> Array:
    """The rows to keep. For a model these are all, and an unknown label is set to absent."""
    unknown = np.isnan(stored_values(tags))
    if not unknown.any():
        return np.arange(len(lines))
    per_row = (tags != tags).sum(axis=1)
    if options.trained is not None:
        stored_values(tags)[unknown] = -1 if (stored_values(tags) == -1).any() else 0
        notes.append(f"{np.count_nonzero(per_row):,} rows have labels that are unknown ('?').")
        return np.arange(len(lines))
    if (partly := (per_row > 0) & (per_row < tags.shape[1])).any():
        raise InputError(
            f"{where}, line {lines[partly.argmax()]}: some of the row's labels are unknown ('?'). "
            "Write 1 for a possible tag and 0 for an absent one, or ? for all to skip the row."
        )
    if per_row.all():
        raise InputError(
            f"{where}, from line {lines[0]}: every label is unknown ('?'), so there is nothing to "
            "learn from. Train on a labelled file, and give this one to predict."
        )
    notes.append(f"{np.count_nonzero(per_row):,} rows whose labels are all '?' are left out.")
    return np.flatnonzero(per_row == 0)


def _split_columns(
    cells: Matrix,
    attributes: list[Attribute],
    labels: Labels,
    options: ReadOptions,
    where: str,
    notes: list[str],
) -> tuple[list[str], Columns]:
    """The rows' ids, if an attribute holds them, and the features."""
    position = {attribute.name: index for index, attribute in enumerate(attributes)}
    for name in (*options.ignore, *options.text, *filter(None, [options.id])):
        if name not in position:
            raise InputError(f"{where} has no attribute {name!r}. It has {quoted(list(position))}.")
    left_out = {*labels.columns, *(position[name] for name in options.ignore)}
    features = [index for index in range(len(attributes)) if index not in left_out]

    ids = []
    id_column = position.get(options.id or "")
    if id_column is None:
        id_column = _find_id(cells, attributes, features, options)
    if id_column is not None:
        features = [index for index in features if index != id_column]
        attribute = attributes[id_column]
        words = (attribute.no_and_yes or attribute.words) if attribute.words else ()
        ids = [
            "" if np.isnan(value) else words[int(value)] if words else number_text(value)
            for value in dense(cells[:, [id_column]]).ravel()
        ]
        notes.append(f"Id: {shown(attribute.name)}. Change with --id.")

    columns = Columns(cells[:, features], [attributes[index].name for index in features])
    for index, attribute in enumerate(attributes[feature] for feature in features):
        if attribute.no_and_yes is None:
            columns.kinds[index] = _KINDS[attribute.kind]
            if attribute.kind != "date":
                columns.words[index] = attribute.words
        if attribute.name in options.text:
            if index not in columns.words:
                raise InputError(f"{where}: {attribute.name!r} holds no words. Leave out --text.")
            columns.kinds[index] = "text"
    return ids, columns


def _find_id(
    cells: Matrix, attributes: list[Attribute], features: list[int], options: ReadOptions
) -> int | None:
    """An attribute that is named like an id, or nominal, and differs in every row."""
    n_rows, learnt = cells.shape[0], set(options.text)
    if trained := options.trained:
        learnt |= set(trained.feature_layout.get("names", ()))
        learnt |= set(trained.featuriser.kinds if trained.featuriser else ())
    for index in features:
        attribute = attributes[index]
        is_nominal = attribute.kind == "nominal"
        is_named = _ID_NAME.fullmatch(attribute.name) and not (is_nominal and attribute.no_and_yes)
        is_varied = is_nominal and len(attribute.words) >= n_rows >= 20
        if attribute.name not in learnt and (is_named or is_varied):
            values = dense(cells[:, [index]])
            if len(np.unique(values)) == n_rows and (values == values.round()).all():
                return index
    return None


@dataclass(frozen=True)
class _Copy:
    file: InputFile
    header: Header
    labels: Labels
    lines: Array
    numeric_absent: str

    def write(self, candidates: Matrix, kept: Matrix, folder: Path) -> list[Path]:
        text, changes = self.file.text(), {}
        for row, (old, new) in changed_rows(candidates, kept).items():
            values = {
                self.labels.columns[tag]: self._spelling(tag, tag in new) for tag in old ^ new
            }
            index = self.lines[row] - 1
            changes[index] = self._rewrite_row(text.lines[index], values)
            for column in values:
                attribute = self.header.attributes[column]
                if len(attribute.words) == 1:
                    changes[attribute.line - 1] = _declare_both(
                        text.lines[attribute.line - 1], attribute
                    )
        beside = {} if self.labels.xml is None else {"cleaned.xml": self.labels.xml}
        return self.file.write_copy(folder, text.with_lines(changes), beside)

    def _spelling(self, tag: int, present: bool) -> str:
        attribute = self.header.attributes[self.labels.columns[tag]]
        if attribute.kind == "numeric" or attribute.no_and_yes is None:
            return "1" if present else self.numeric_absent
        return attribute.no_and_yes[present]

    def _rewrite_row(self, line: str, values: dict[int, str]) -> str:
        row = split_row(line, self.header, str(self.file))
        if row.braces is None:
            for column in sorted(values, reverse=True):
                start, end = row.values[column]
                line = line[:start] + values[column] + line[end:]
            return line
        entries = {column: line[start:end] for column, (start, end) in row.values.items()} | values
        for column, value in values.items():
            if value == (self.header.attributes[column].words or ["0"])[0]:
                del entries[column]
        comma = ", " if re.search(r", \d", line) else ","
        inside = comma.join(f"{column} {entries[column]}" for column in sorted(entries))
        return line[: row.braces[0]] + inside + line[row.braces[1] :]


def _declare_both(line: str, label: Attribute) -> str:
    """Weka declares only the values that occur, so a changed label may need its other one."""
    other = next(word for word in label.no_and_yes or () if word not in label.words)
    before, brace, after = line.rpartition("}")
    return f"{before},{other}{brace}{after}"
