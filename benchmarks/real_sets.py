"""The eight public sets whose wrong tags were made by people or programs, with a reference."""

import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import tagsift
from benchmarks.cases import load_case
from benchmarks.text_sets import MEMORY, ScoredSet, pairs_of, scoring_code
from tagsift._arrays import Array, Matrix, dense

# Sets of one family share their rows, so a prior that saw one has seen the other.
FAMILIES = {
    "relations_crowd": "relations",
    "relations_distant": "relations",
    "medical_crowd": "medical",
    "goemotions_gpt4": "goemotions",
    "lost": "lost",
    "birdsong": "birdsong",
    "mirflickr": "mirflickr",
    "yeastbp": "yeastbp",
}
REAL_SETS = list(FAMILIES)


class RealSet(NamedTuple):
    X: Matrix
    candidates: Array
    truth: Array  # may hold tags that are not candidates
    label_names: list[str]
    texts: list[str] | None = None
    annotations: pd.DataFrame | None = None  # row (from 0), labeller, tag


@cache
def load_real(data_dir: Path, name: str) -> RealSet:
    if name in ("mirflickr", "yeastbp"):
        X, candidates, truth, _ = load_case(data_dir, name)
        return RealSet(X, candidates, truth, [str(tag) for tag in range(truth.shape[1])])
    path = Path(data_dir, "real", f"{name}.csv")
    if path.exists():
        return _from_text(path)
    with warnings.catch_warnings(action="ignore"):
        data = tagsift.load(path.with_suffix(".mat"))
    tags = (dense(matrix).astype(int) for matrix in (data.candidates, data.truth))
    return RealSet(data.X, *tags, data.label_names)


@cache
def scored_real_set(data_dir: Path, name: str) -> ScoredSet:
    """Sift's table of a set, without the votes."""
    return _scored_real_set(data_dir.resolve(), name, scoring_code())


@MEMORY.cache
def _scored_real_set(data_dir: Path, name: str, code: str) -> ScoredSet:
    real = load_real(data_dir, name)
    data = tagsift.Dataset(real.X, real.candidates, label_names=real.label_names)
    if real.texts is not None:
        data.records, data.kinds = pd.DataFrame({"text": real.texts}), {"text": "text"}
    truth = sparse.csr_array(real.truth)
    return ScoredSet(pairs_of(data), truth, truth.sum(axis=1), real.label_names)


def _from_text(path: Path) -> RealSet:
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    given, true = (table[column].str.get_dummies(";") for column in ("tags", "truth"))
    names = sorted({*given.columns, *true.columns} - {""})
    candidates, truth = (
        tags.reindex(columns=names, fill_value=0).to_numpy() for tags in (given, true)
    )
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, ngram_range=(1, 2))
    X = words.fit_transform(table["text"])
    votes = path.with_suffix(".votes.csv")
    annotations = _annotations(votes, table["id"]) if votes.exists() else None
    return RealSet(sparse.csr_array(X), candidates, truth, names, list(table["text"]), annotations)


def _annotations(path: Path, ids: pd.Series) -> pd.DataFrame:
    votes = pd.read_csv(path, dtype=str, keep_default_na=False)
    votes = votes.assign(
        row=votes["id"].map(pd.Series(np.arange(len(ids)), ids)), tag=votes["tags"].str.split(";")
    )
    return votes.explode("tag", ignore_index=True)[["row", "labeller", "tag"]]
