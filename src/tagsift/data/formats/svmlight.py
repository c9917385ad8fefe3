"""Multi-label svmlight: ``0,2 1:0.5 7:1`` on each line, perhaps under a line of sizes."""

import re
from functools import partial

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift._errors import InputError
from tagsift._progress import track
from tagsift.data import limits
from tagsift.data.building import Tagging
from tagsift.data.dataset import Dataset
from tagsift.data.formats.columns import Columns
from tagsift.data.formats.files import BenchmarkSource, InputFile, listed_names
from tagsift.data.formats.numbers import INDEX, NUMBER, to_csr
from tagsift.data.messages import shown
from tagsift.data.options import ReadOptions
from tagsift.data.tags import changed_rows

_SIZES = re.compile(rf"\s*({INDEX})\s+({INDEX})\s+({INDEX})\s*")
_LABEL = rf"{INDEX}(?:\.0*)?(?![^\s,#])"
_LABELS = re.compile(rf"[ \t]*+({_LABEL}(?:, ?{_LABEL})*,?)?")
_PAIRS = rf"[ \t]*+(?:qid:[0-9]+)?((?:[ \t]*+{INDEX}:{NUMBER}(?![^\s#]))*)"
_ROW = re.compile(_LABELS.pattern + _PAIRS + "(.*)", re.DOTALL)
_LOOKS_LIKE_A_ROW = re.compile(
    rf"(?:[-+0-9.,]++\s++)*(?:\s*+(?:qid|{INDEX}):{NUMBER}(?![^\s#]))+\s*+(#.*)?"
)


def looks_like_svmlight(start: str) -> bool:
    """Whether the first lines of a file are mostly rows, and not those of a table."""
    lines = [line for line in start.splitlines()[:50] if not line.startswith("#")]
    # The last line may be cut anywhere.
    lines[-1:] = [line.rpartition(" ")[0] or line for line in lines[-1:]]
    with_words = [line for line in lines if line.strip("0123456789,. \t")]
    n_rows = sum(bool(_LOOKS_LIKE_A_ROW.fullmatch(line)) for line in with_words)
    return 2 * n_rows >= len(with_words) > 0


def read_svmlight(file: InputFile, options: ReadOptions) -> Dataset:
    """scikit-learn's reader names no line, and takes no unsorted row and no line of sizes."""
    where, lines, trained = str(file), file.text().lines, options.trained
    numbers, n_features, n_tags = _find_rows(lines, where)
    rows = [_read_row(lines[n - 1], f"{where}, line {n}") for n in track(numbers, "Reading rows")]
    labels, pairs = [row[0] for row in rows], [row[1] for row in rows]

    first = _first_index(pairs, options, where)
    notes = [f"Features are numbered from {first}, and labels from 0."]
    X = to_csr(pairs, n_features or limits.MAX_FEATURES, numbers, where, first)
    n_features = n_features or int(X.indices.max(initial=-1)) + 1
    if trained is not None:
        # Only a model from another svmlight file can have missed features by chance.
        is_exact = trained.feature_layout and "first_index" not in trained.feature_layout
        n_features = max(n_features, trained.n_features) if is_exact else trained.n_features
        if unseen := np.count_nonzero(X.indices >= n_features):
            notes.append(f"{unseen:,} values of features that the model never saw are left out.")
    X.resize(len(rows), n_features)

    names, count = listed_names(options), options.label_count
    n_tags = len(names) if names else count.size if count else n_tags
    limits.check_tag_count(n_tags, where)
    tags = to_csr(labels, n_tags or limits.MAX_TAGS, numbers, where)
    n_tags = n_tags or int(tags.indices.max(initial=-1)) + 1
    if trained is not None and not names:
        # A label's number is its index among the model's tags, unless they are numbers too.
        names = [] if all(map(str.isdecimal, trained.label_names)) else trained.label_names[:n_tags]
        names += [str(number) for number in range(len(names), n_tags)]
    elif n_tags == 0:
        raise InputError(f"{where} has no labels. Train on another file, and give this to predict.")
    tags.resize(len(rows), n_tags)

    render = partial(_render, file, numbers, first)
    source = BenchmarkSource(file, "svmlight", render, options.label_path)
    data = source.to_dataset(Columns(X), Tagging(tags > 0, names=names), options, notes)
    data.feature_layout["first_index"] = first
    return data


def _find_rows(lines: list[str], where: str) -> tuple[list[int], int, int]:
    """The line of each row, and the declared counts of features and labels (0 if none are)."""
    numbered = [n for n, line in enumerate(lines, 1) if not line.lstrip().startswith("#")]
    filled = [n for n in numbered if not lines[n - 1].isspace()]
    sizes = _SIZES.fullmatch(lines[filled[0] - 1]) if filled else None
    if sizes is None:
        # scikit-learn writes a lone space for a row with neither labels nor features.
        rows = [n for n in numbered if lines[n - 1].strip("\r\n") == " " or lines[n - 1].strip()]
        return rows, 0, 0
    n_rows, n_features, n_labels = map(int, sizes.groups())
    limits.check_feature_count(n_features, f"{where}, line {filled[0]}")
    rows = filled[1:]
    # Only the declared count can tell an empty row from an empty line.
    with_empty = [n for n in numbered if n > filled[0]]
    if len(rows) < n_rows <= len(with_empty) and with_empty[n_rows - 1] >= filled[-1]:
        rows = with_empty[:n_rows]
    if len(rows) != n_rows:
        raise InputError(
            f"{where}, line {filled[0]}: {n_rows:,} rows are declared, and {len(rows):,} follow. "
            "Correct this line, or download the file again if it is cut short."
        )
    return rows, n_features, n_labels


def _read_row(line: str, where: str) -> tuple[Array, Array]:
    """The labels and the features, as `to_csr` takes them."""
    labels, pairs, rest = _ROW.findall(line)[0]
    rest = rest.strip()
    if rest and not rest.startswith("#"):
        raise InputError(
            f"{where}: {shown(rest.split()[0])} cannot be read. A row is its labels from 0 and "
            "then index:value pairs, as in 0,2 1:0.5 7:1."
        )
    values = np.fromstring(pairs.replace(":", " "), sep=" ") if pairs else np.empty(0)
    tags = {int(label) for label in re.findall(r"(?<![.0-9])[0-9]+", labels)}
    return np.array([part for tag in tags for part in (tag, 1)], float), values


def _first_index(pairs: list[Array], options: ReadOptions, where: str) -> int:
    """Features count from 1 unless a 0 occurs. New rows count as the training rows did."""
    found = 1 if np.concatenate([[], *pairs])[::2].all() else 0
    first = options.trained.feature_layout.get("first_index", found) if options.trained else found
    if first > found:
        raise InputError(
            f"{where} numbers its features from 0, and the training file numbered them from 1 or "
            "never used feature 0. Number both alike, or add 0:0 to a row of the training file."
        )
    return first


def _render(file: InputFile, lines: list[int], first: int, tags: Matrix, kept: Matrix) -> bytes:
    text, changes = file.text(), {}
    for row, (_, new) in changed_rows(tags, kept).items():
        index = lines[row] - 1
        rest = _LABELS.sub("", text.lines[index], count=1)
        if not new and not rest.partition("#")[0].strip():
            # An empty line would no longer be a row.
            rest = f" {first}:0{rest}"
        elif not rest[:1].isspace() and rest:
            rest = " " + rest
        changes[index] = ",".join(map(str, sorted(new))) + rest
    return text.with_lines(changes)
