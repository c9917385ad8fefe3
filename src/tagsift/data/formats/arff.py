"""A data set from an ARFF file, as Mulan and MEKA write them, and its cleaned copy."""

import re
from functools import partial

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError
from tagsift.data.building import Tagging
from tagsift.data.dataset import Dataset
from tagsift.data.formats.arff_labels import find_labels
from tagsift.data.formats.arff_syntax import COMMAS, WEKA, Arff, Attribute
from tagsift.data.formats.columns import Columns
from tagsift.data.formats.files import BenchmarkSource, InputFile
from tagsift.data.formats.numbers import binary_tags, number_text, stored_values
from tagsift.data.messages import quoted, shown
from tagsift.data.options import ReadOptions
from tagsift.data.tags import changed_rows

_ID_NAME = re.compile(r"(.*[_ -])?id", re.IGNORECASE)


def read_arff(file: InputFile, options: ReadOptions) -> Dataset:
    where = str(file)
    arff, cells, lines = _parse(file.text().lines, where)
    labels = find_labels(file, arff, cells, options)
    notes = [labels.note, *(["The rows' weights are not used."] if arff.are_weighted else [])]
    names = [_label_name(arff.attributes[column], where) for column in labels.columns]
    tags = cells[:, labels.columns]
    absent = -1 if (stored_values(tags) == -1).any() else 0
    rows = _labelled_rows(tags, lines, options, where, notes)
    np.nan_to_num(stored_values(tags), copy=False, nan=absent)
    tagging = Tagging(binary_tags(tags[rows], where, lines[rows]), names=names)
    ids, columns = _ids_and_features(arff, cells[rows], labels.columns, options, where, notes)

    render = partial(_render, file, arff, labels.columns, lines[rows], absent)
    description = "sparse ARFF" if sparse.issparse(cells) else "ARFF"
    beside = {"cleaned.xml": labels.xml} if labels.xml else {}
    return BenchmarkSource(file, description, render, labels.path, beside).to_dataset(
        columns, tagging, options, notes, ids=ids, row_numbers=rows + 1, n_file_rows=len(lines)
    )


def _parse(lines: list[str], where: str) -> tuple[Arff, Matrix, Array]:
    """By Weka's rules, or by the looser ones of a file that Weka would refuse."""
    faults = []
    for dialect in (WEKA, COMMAS):
        try:
            arff = Arff(lines, dialect, where)
            return arff, *arff.read_rows(lines)
        except InputError as fault:
            faults.append(fault)
    raise faults[0]


def _label_name(label: Attribute, where: str) -> str:
    if label.no_and_yes is None:
        words = label.words if label.kind == "category" else []
        found = f"the values {quoted(words)}" if words else f"{label.kind} values"
        fault = "has more than two values" if len(words) > 2 else "is not 0/1"
        raise InputError(
            f"{where}, line {label.line}: the label {shown(label.name)} {fault}: it takes "
            f"{found}. A tag is present or absent, so make it 0/1 or choose other --labels."
        )
    return label.name


def _labelled_rows(
    tags: Matrix, lines: Array, options: ReadOptions, where: str, notes: list[str]
) -> Array:
    """The rows to keep, which for a model are all."""
    n_unknown = (tags != tags).sum(axis=1)
    if not n_unknown.any():
        return np.arange(len(lines))
    if options.trained is not None:
        notes.append(f"{np.count_nonzero(n_unknown):,} rows have labels that are unknown ('?').")
        return np.arange(len(lines))
    if (partly := (n_unknown > 0) & (n_unknown < tags.shape[1])).any():
        raise InputError(
            f"{where}, line {lines[partly.argmax()]}: some of the row's labels are unknown ('?'). "
            "Write 1 for a possible tag and 0 for an absent one, or ? for all to skip the row."
        )
    if n_unknown.all():
        raise InputError(
            f"{where}, from line {lines[0]}: every label is unknown ('?'), so there is nothing to "
            "learn from. Train on a labelled file, and give this one to predict."
        )
    notes.append(f"{np.count_nonzero(n_unknown):,} rows whose labels are all '?' are left out.")
    return np.flatnonzero(n_unknown == 0)


def _ids_and_features(
    arff: Arff, cells: Matrix, labels: list[int], options: ReadOptions, where: str, notes: list[str]
) -> tuple[list[str], Columns]:
    for name in (*options.ignore, *options.text, *filter(None, [options.id])):
        if name not in arff.columns:
            raise InputError(f"{where} has no attribute {name!r}. It has {quoted(arff.columns)}.")
    left_out = {*labels, *(arff.columns[name] for name in options.ignore)}
    features = {a.name: a for column, a in enumerate(arff.attributes) if column not in left_out}

    ids = []
    if name := options.id or _find_id(arff, cells, list(features.values()), options):
        features.pop(name, None)
        attribute = arff.attributes[arff.columns[name]]
        words = (attribute.no_and_yes or attribute.words) if attribute.words else ()
        ids = [
            "" if np.isnan(value) else words[int(value)] if words else number_text(value)
            for value in dense(cells[:, [arff.columns[name]]]).ravel()
        ]
        notes.append(f"Id: {shown(name)}. Change with --id.")

    columns = Columns(cells[:, [arff.columns[name] for name in features]], list(features))
    for index, (name, attribute) in enumerate(features.items()):
        if name in options.text and (attribute.no_and_yes or attribute.kind == "date"):
            raise InputError(f"{where}: {name!r} holds no words. Leave out --text.")
        if attribute.no_and_yes is None:
            columns.kinds[index] = "text" if name in options.text else attribute.kind
            if attribute.kind != "date":
                columns.words[index] = attribute.words
    return ids, columns


def _find_id(arff: Arff, cells: Matrix, features: list[Attribute], options: ReadOptions) -> str:
    """An attribute that is named like an id, or nominal, and differs in every row."""
    n_rows, learnt = cells.shape[0], set(options.text)
    if trained := options.trained:
        learnt |= set(trained.feature_layout.get("names", ()))
        learnt |= set(trained.featuriser.kinds if trained.featuriser else ())
    for attribute in features:
        is_nominal = attribute.kind == "category"
        is_named = _ID_NAME.fullmatch(attribute.name) and not (is_nominal and attribute.no_and_yes)
        is_varied = is_nominal and len(attribute.words) >= n_rows >= 20
        if attribute.name not in learnt and (is_named or is_varied):
            values = dense(cells[:, [arff.columns[attribute.name]]])
            if len(np.unique(values)) == n_rows and (values == values.round()).all():
                return attribute.name
    return ""


def _render(
    file: InputFile,
    arff: Arff,
    labels: list[int],
    lines: Array,
    absent: int,
    candidates: Matrix,
    kept: Matrix,
) -> bytes:
    text, changes = file.text(), {}
    for row, (old, new) in changed_rows(candidates, kept).items():
        values = {}
        for tag in old ^ new:
            label = arff.attributes[labels[tag]]
            spellings = label.no_and_yes if label.words and label.no_and_yes else (str(absent), "1")
            value = values[labels[tag]] = spellings[tag in new]
            if label.words and value not in label.words:
                # Weka declares only the values that occur.
                before, _, after = text.lines[label.line - 1].rpartition("}")
                changes[label.line - 1] = f"{before},{value}}}{after}"
        changes[lines[row] - 1] = arff.rewrite_row(text.lines[lines[row] - 1], values)
    return text.with_lines(changes)
