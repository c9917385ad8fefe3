"""One door for every kind of input."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data.building import with_vocabulary_and_merges
from tagsift.data.dataset import Dataset
from tagsift.data.formats import read_benchmark
from tagsift.data.merging import Merges
from tagsift.data.messages import no_such_file
from tagsift.data.options import ReadOptions, Trained
from tagsift.data.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.base import BaseEstimator

ColumnNames = str | Iterable[str] | None
_SEVERAL = ("tags", "truth", "text", "ignore", "image", "no_tag")
_FILES = ("annotations", "features", "vocabulary")


def load(
    source: "str | PathLike[str] | pd.DataFrame",
    *,
    tags: ColumnNames = None,
    truth: ColumnNames = None,
    id: str | None = None,
    text: ColumnNames = None,
    ignore: ColumnNames = None,
    labels: str | int | PathLike[str] | Iterable[str] | None = None,
    encoder: str | PathLike[str] | None = None,
    model: "BaseEstimator | None" = None,
    separator: str | None = None,
    no_tag: ColumnNames = None,
    split: str | None = None,
    labeller: str | None = None,
    annotations: "str | PathLike[str] | pd.DataFrame | None" = None,
    image: ColumnNames = None,
    features: str | PathLike[str] | Matrix | bool | None = None,
    vocabulary: "str | PathLike[str] | pd.DataFrame | None" = None,
) -> Dataset:
    """Read a table, an annotation export or a benchmark file.

    An ordinary file needs no option. What was chosen is listed in the result's ``notes``.

    Parameters
    ----------
    source : path, pandas or Polars DataFrame, or Hugging Face Dataset
        CSV, TSV, Excel, Parquet, JSON, JSONL, a labelling tool's export, ARFF, MATLAB,
        svmlight or ``.npz``. It may be compressed with gzip, bzip2, xz or zip.
        A folder of Parquet files is read into memory as one table.
    tags : str or list of str, optional
        The column of tags, or one column a tag. In MATLAB and ``.npz`` files, a variable.
    truth : str or list of str, optional
        The same for the true tags, which serve only for scoring.
    id : str, optional
        The column that names a row.
    text : str or list of str, optional
        Columns to read as text.
    ignore : str or list of str, optional
        Columns or variables that are not features.
    labels : path, list of str or int, optional
        The tags, as a list or as a file with one a line: they name numbered tags, and no separator
        cuts them. Or a Mulan XML file, the second of a pair of CSV files, or a count of columns:
        ``"first:6"``, ``"last:6"`` or ``-6``, or ``6`` if only one end holds 0 and 1.
    encoder : str or path, optional
        A pretrained sentence encoder for the text, by name or folder.
    model : fitted estimator, optional
        Read new rows for this model. They are featurised as its training rows were, they need
        no tags, and the tags that they have are matched to the model's by name. The model's
        vocabulary and merges apply to them.
    separator : str, optional
        What stands between the tags in a cell: a mark, ``"space"``, ``"tab"`` or ``"none"``.
    no_tag : str or list of str, optional
        What a row with no tag says, such as ``"(none)"``.
    split : str, optional
        The column that says ``train`` or ``test``. It becomes ``is_test``.
    labeller : str, optional
        The column that says who gave a line's tags. The lines of one id are one row.
    annotations : path or DataFrame, optional
        Who gave each tag: a table of ``id``, ``labeller`` and ``tags``.
    image : str or list of str, optional
        Columns of paths of pictures, which start from the file's folder.
    features : path, matrix or False, optional
        Your own vectors, in row order, in place of the columns: a ``.npy`` file or an array.
        False reads the tags alone.
    vocabulary : path or DataFrame, optional
        What the tags mean: a table of ``tag``, and optionally ``description`` and ``parent``.
        A description may name a feature column, as ``{subject}``. If most rows list a tag's
        parent beside it, all cleaned and predicted rows do; if most do not, none does.

    Returns
    -------
    Dataset

    Raises
    ------
    InputError
        If the file is malformed, or can be read in two ways.

    Examples
    --------
    >>> import pathlib, tempfile, tagsift
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "tiny.svm")
    ...     _ = file.write_text("0,2 1:0.5 3:1\\n1 2:0.25\\n", encoding="utf-8")
    ...     data = tagsift.load(file)
    >>> data
    <Dataset: 2 rows, 3 features, 3 tags, without truth>
    """
    options = read_options(**{name: given for name, given in locals().items() if name != "source"})
    data = _read(source, options)
    return with_vocabulary_and_merges(data, options)


def _read(source: "str | PathLike[str] | pd.DataFrame", options: ReadOptions) -> Dataset:
    if isinstance(source, str | PathLike):
        source = _existing(Path(source))
        if source.is_dir():
            from tagsift.data.folders.whole import read_folder

            return read_folder(source, options)
        if (data := read_benchmark(source, options)) is not None:
            return data
    elif isinstance(source, dict) and hasattr(source, "with_format"):
        raise InputError(f"Give load one split of the DatasetDict: {', '.join(source)}.")
    elif hasattr(source, "collect_schema") and hasattr(source, "collect"):
        raise InputError("load takes a Polars DataFrame. Call collect() on the LazyFrame first.")
    elif not any(hasattr(source, name) for name in ("columns", "num_rows", "__arrow_c_stream__")):
        raise InputError(
            "load takes a path, a pandas or Polars DataFrame, or a Hugging Face Dataset, not a "
            f"{type(source).__name__}. Arrays go straight to an estimator's fit, or into "
            "tagsift.Dataset(X, candidates)."
        )
    # Tables need pandas and the text features, which take longer to import than most
    # benchmark files take to read.
    from tagsift.data.tables import read_table

    return read_table(source, options)


def read_options(*, model: "BaseEstimator | None" = None, **given: Any) -> ReadOptions:
    """The arguments of `load`, as the readers take them."""
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        is_one = isinstance(value, str | Integral | PathLike)
        if name in ("id", "encoder", "split", "labeller"):
            given[name] = str(value)
        elif name in _SEVERAL or (name == "labels" and not is_one):
            given[name] = tuple(map(str, [value] if is_one else value))
        elif isinstance(value, PathLike) or (is_one and value and name in _FILES):
            given[name] = Path(str(value))
    trained = None if model is None else _expectations(model)
    if trained and trained.featuriser and "encoder" in given:
        trained = replace(trained, featuriser=trained.featuriser.with_encoder(given["encoder"]))
    return ReadOptions(trained=trained, **given)


def _existing(path: Path) -> Path:
    if not path.exists():
        raise no_such_file(path)
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device. Save the data in a file first.")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty. Download or save it again.")
    return path


def _expectations(model: "BaseEstimator") -> Trained:
    if not hasattr(model, "n_features_in_"):
        raise InputError("model must be a fitted estimator, such as one from load_model.")
    names = getattr(model, "label_names_", None)
    names = list(map(str, range(len(model.classes_)) if names is None else names))
    return Trained(
        model.n_features_in_,
        names,
        getattr(model, "featuriser_", None),
        getattr(model, "feature_layout_", {}),
        getattr(model, "vocabulary_", Vocabulary()),
        getattr(model, "merges_", Merges()),
        getattr(model, "one_label_", False),
    )
