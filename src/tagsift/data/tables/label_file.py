"""A pair of files: the features in one, and a column of 0 and 1 for each tag in the other."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.decoding import decode_leniently
from tagsift.data.messages import shown
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.answers import NO, YES, answer_of
from tagsift.data.tables.ids import choose_id, id_cells, is_named_id, looks_like_id
from tagsift.data.tables.names import Expected
from tagsift.data.tables.opening import DELIMITED, open_table
from tagsift.data.tables.records import kind_of
from tagsift.data.tables.table import Edits, Export, Table, as_text

_FEATURES_WORD = re.compile(r"(?<![a-z])(data|features?|feats?|inputs?|x)(?![a-z])")
_LABELS_WORD = "(labels?|targets?|tags|y)"


def join_label_file(table: Table, options: ReadOptions) -> Table:
    """`table` with the tags of the file that ``--labels`` names, or of its partner by name."""
    if options.tags or options.label_count or not table.paths or table.export.questions:
        return table
    found = [options.label_path] if options.label_path else _partners(table, options)
    found = [path for path in found if path.is_file() and _holds_labels(path)]
    if len(found) > 1:
        files = " or ".join(map(str, found))
        raise InputError(f"{table.name}: its labels could be {files}. Choose one with --labels.")
    if not found:
        return table
    labels = open_table(found[0], Expected())
    if len(labels) == len(table) + 1 and _starts_with_column_numbers(labels):
        labels = _without_first_line(labels)
    elif len(table) == len(labels) + 1 and _starts_with_column_numbers(table):
        table = table.take(np.arange(1, len(table)))
    shorter, longer = sorted([table, labels], key=len)
    if len(shorter) < len(longer):
        raise InputError(
            f"{shorter.name}, line {max(shorter.positions, default=1)}: it ends after "
            f"{len(shorter):,} rows, and {longer.name} has {len(longer):,}. "
            "Give both one line for each row."
        )
    own_id, label_id = _id_column(table, options), _id_column(labels, options)
    rows = np.arange(len(table))
    if own_id and label_id:
        rows = _rows_by_id(id_cells(labels, label_id), id_cells(table, own_id), labels, table)
    elif label_id and label_id not in table.columns:
        table.columns[own_id := label_id] = labels.columns[label_id]
    questions = [title for title in labels.columns if title != label_id]
    table.export = Export(questions, id=own_id, answers=labels, rows=rows, is_matrix=True)
    table.description = "a pair of CSV files"
    table.notes.append(f"Labels: {labels.name} (--labels).")
    return table


def _partners(table: Table, options: ReadOptions) -> list[Path]:
    """``yeast_label.csv`` goes with ``yeast_data.csv`` and with ``yeast.csv``."""

    def stem(file: Path) -> str:
        return (Path(file.stem) if archives.compression_suffix(file) else file).stem.lower()

    if options.text or options.labels is not None or not table.separator:
        return []
    own = stem(table.paths[0])
    patterns = [re.escape(own) + "[-_. ]" + _LABELS_WORD]
    for word in _FEATURES_WORD.finditer(own):
        before, after = re.escape(own[: word.start()]), re.escape(own[word.end() :])
        patterns.append(before + _LABELS_WORD + after)
    is_partner = re.compile("|".join(patterns)).fullmatch
    files = sorted(table.folder.glob("*"), reverse=True)
    files = [f for f in files if archives.format_suffix(f) in DELIMITED and is_partner(stem(f))]
    if not files or any(names.says(names.TAGS, title) for title in table.columns):
        return []
    kinds = [kind_of(column, title) for title, column in list(table.columns.items())[-20:]]
    has_numbers = sum(kind in ("number", None) for kind in kinds) >= 0.6 * len(kinds)
    # A file and its compressed twin count once.
    return list({stem(file): file for file in files}.values()) if has_numbers else []


def _holds_labels(path: Path) -> bool:
    """Whether most of the first lines say yes or no twice or more, as a list of names does not."""
    lines = decode_leniently(archives.read_bytes(path, 2**20)).lines[:20]
    rows = [re.findall(r'[^\s,;|"]+', line[:10_000]) for line in lines if line.strip(" \t\r\n,;")]
    answers = [sum(answer_of(word) in YES | NO for word in row) > 1 for row in rows]
    return sum(answers) >= max(len(answers) / 2, 1)


def _starts_with_column_numbers(table: Table) -> bool:
    """Over two columns, pandas' header "0,1" looks like a row until it proves one too many."""
    first = [as_text(column[:1])[0].as_py() for column in table.columns.values()]
    return first == [str(number) for number in range(len(first))]


def _without_first_line(labels: Table) -> Table:
    return replace(
        labels.take(np.arange(1, len(labels))), render=partial(_render_below, labels.render)
    )


def _render_below(render: Callable[[Edits], bytes], edits: Edits) -> bytes:
    return render({line + 1: versions for line, versions in edits.items()})


def _id_column(table: Table, options: ReadOptions) -> str | None:
    if given := [
        t for t in table.columns if options.id and names.same(t) == names.same(options.id)
    ]:
        return given[0]
    ids = [title for title, column in table.columns.items() if is_named_id(title, column)]
    first = next(iter(table.columns))
    is_words = kind_of(table.columns[first], first) in ("category", "text") and first == "column 1"
    if not ids and len(table.columns) > 1 and (is_words or looks_like_id(first, table, True)):
        ids = [first]
    ids = [title for title in ids if len(pc.unique(table.columns[title])) == len(table)]
    return choose_id(ids, table) or next(iter(ids), None)


def _rows_by_id(label_ids: list[str], ids: list[str], labels: Table, table: Table) -> Array:
    if label_ids == ids:
        return np.arange(len(ids))
    row_of = {name: row for row, name in enumerate(ids)}
    if (odd := sorted(set(ids) ^ set(label_ids))) or len(row_of) < len(ids):
        raise InputError(
            f"{labels.name} and {table.name} differ in their ids: see {shown([*odd, *ids][0])}. "
            "Give every row one line in each file."
        )
    return np.array([row_of[name] for name in label_ids])
