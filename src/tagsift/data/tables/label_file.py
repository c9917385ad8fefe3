"""A pair of files: the features in one, and a column of 0 and 1 for each tag in the other."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from tagsift._errors import InputError
from tagsift.data import archives
from tagsift.data.decoding import decode
from tagsift.data.messages import shown
from tagsift.data.options import ReadOptions
from tagsift.data.tables import ids, names
from tagsift.data.tables.containers.header import Expected
from tagsift.data.tables.kinds import kind_of
from tagsift.data.tables.opening import DELIMITED, open_table
from tagsift.data.tables.table import Export, Table
from tagsift.data.tables.words import NO, YES, answer_of

_FEATURES_WORD = re.compile(r"(?<![a-z])(data|features?|feats?|inputs?|x)(?![a-z])")
_LABELS_WORD = "(labels?|targets?|tags|y)"


def join_label_file(table: Table, options: ReadOptions) -> Table:
    """`table` with the tags of the file that ``--labels`` names, or of its partner by name."""
    if options.tags or options.label_count or not table.paths or table.export.questions:
        return table
    found = [options.label_path] if options.label_path else _partners(table, options)
    if not (found := [path for path in found if path.is_file() and _holds_labels(path)]):
        return table
    if len(found) > 1:
        files = " or ".join(map(str, found))
        raise InputError(f"{table.name}: its labels could be {files}. Choose one with --labels.")
    labels = _below_column_numbers(open_table(found[0], Expected()), len(table))
    table = _below_column_numbers(table, len(labels))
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
        own, theirs = ids.id_cells(table[own_id]), ids.id_cells(labels[label_id])
        row_of = {name: row for row, name in enumerate(own)}
        if own != theirs and ((odd := sorted({*own} ^ {*theirs})) or len(row_of) < len(own)):
            raise InputError(
                f"{labels.name} and {table.name} differ in their ids: see "
                f"{shown([*odd, *own][0])}. Give every row one line in each file."
            )
        rows = rows if own == theirs else np.array([row_of[name] for name in theirs])
    elif label_id and not table.has(label_id):
        table.columns[own_id := label_id] = labels.columns[label_id]
    questions = [title for title in labels.columns if title != label_id]
    table.notes.append(f"Labels: {labels.name} (--labels).")
    export = Export(questions, id=own_id, answers=labels, rows=rows, is_matrix=True)
    return replace(table, description="a pair of CSV files", export=export)


def _partners(table: Table, options: ReadOptions) -> list[Path]:
    """``yeast_label.csv`` goes with ``yeast_data.csv`` and with ``yeast.csv``."""

    def stem(file: Path) -> str:
        return (Path(file.stem) if archives.compression_suffix(file) else file).stem.lower()

    if options.text or options.labels is not None or not table.separator:
        return []
    own = stem(table.paths[0])
    patterns = [re.escape(own) + "[-_. ]" + _LABELS_WORD]
    for word in _FEATURES_WORD.finditer(own):
        patterns.append(
            re.escape(own[: word.start()]) + _LABELS_WORD + re.escape(own[word.end() :])
        )
    files = sorted(table.folder.glob("*"), reverse=True)
    # A file and its compressed twin count once.
    by_stem = {stem(file): file for file in files if archives.format_suffix(file) in DELIMITED}
    files = [file for name, file in by_stem.items() if re.fullmatch("|".join(patterns), name)]
    if not files or any(title in names.TAGS for title in table.columns):
        return []
    kinds = list(map(kind_of, table.select()[-20:]))
    return files if sum(kind in ("number", None) for kind in kinds) >= 0.6 * len(kinds) else []


def _holds_labels(path: Path) -> bool:
    """Whether most of the first lines say yes or no twice or more, as a list of names does not."""
    lines = decode(archives.read_bytes(path, 2**20)).lines[:20]
    rows = [re.findall(r'[^\s,;|"]+', line[:10_000]) for line in lines if line.strip(" \t\r\n,;")]
    answers = [sum(answer_of(word) in YES | NO for word in row) > 1 for row in rows]
    return sum(answers) >= max(len(answers) / 2, 1)


def _below_column_numbers(table: Table, n_rows: int) -> Table:
    """Over two columns, pandas' header "0,1" looks like a row until it proves one too many."""
    first, render = [cell for column in table.select() for cell in column[:1].cells()], table.render
    if len(table) != n_rows + 1 or first != list(map(str, range(len(first)))):
        return table
    below = table.take(np.arange(1, len(table)))
    return replace(below, render=lambda edits: render({at + 1: new for at, new in edits.items()}))


def _id_column(table: Table, options: ReadOptions) -> str | None:
    columns = table.select()
    if given := [
        t for t in table.columns if options.id and names.same(t) == names.same(options.id)
    ]:
        return given[0]
    found, first = list(filter(ids.is_named_id, columns)), columns[0]
    is_words = first.title == "column 1" and kind_of(first) in ("category", "text")
    if not found and columns[1:] and (is_words or ids.looks_like_id(first, True)):
        found = [first]
    found = [column for column in found if column.n_distinct() == len(table)]
    return ids.choose_id(found) or next(map(str, found), None)
