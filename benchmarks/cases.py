"""The 13 fixed cases: public features, with stored candidates, truth and folds."""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

import tagsift
from tagsift._arrays import Array, Matrix, dense
from tagsift.solvers.scaling import is_mostly_zero

CASES = [
    "emotions-3",
    "emotions-5",
    "scene-3",
    "scene-5",
    "yeast-9",
    "yeast-13",
    "mirflickr",
    "enron-7",
    "enron-11",
    "cal500-45",
    "cal500-65",
    "corel5k-7",
    "yeastbp",
]

FILES = {
    "emotions": ["emotions.arff"],
    "scene": ["scene-train.arff", "scene-test.arff"],
    "yeast": ["yeast.arff"],
    "mirflickr": ["mirflickr_5000.mat"],
    "enron": ["enron.arff"],
    "cal500": ["cal500.arff"],
    "corel5k": ["Corel5k-sparse.arff"],
    "yeastbp": ["YeastBP.mat"],
    "tmc2007": ["tmc2007-500.arff"],
    "delicious": ["delicious.arff"],
    "medical": ["../formats/medical.arff"],
    "bibtex": ["../formats/bibtex_struct.mat"],
    "birds": ["../formats/birds-train.arff"],
}


class Case(NamedTuple):
    X: Matrix
    candidates: Array
    truth: Array
    fold: Array

    def splits(self, n_folds: int = 5) -> Iterator[tuple[Array, Array]]:
        """Training and test rows of the first `n_folds` folds."""
        for fold in range(n_folds):
            yield np.flatnonzero(self.fold != fold), np.flatnonzero(self.fold == fold)


@cache
def load_set(data_dir: Path, name: str) -> tuple[Matrix, Array]:
    """A public set's features, CSR if mostly zero, and its tags as published."""
    parts = [tagsift.load(Path(data_dir, "benchmarks", file)) for file in FILES[name]]
    X = sparse.vstack([sparse.csr_array(part.X) for part in parts], format="csr").astype(float)
    tags = np.vstack([dense(part.candidates) for part in parts]).astype(int)
    return X if is_mostly_zero(X) else X.toarray(), tags


def load_case(data_dir: Path, name: str) -> Case:
    X, _ = load_set(data_dir, name.partition("-")[0])
    with np.load(Path(data_dir, "suite", f"{name}.npz")) as stored:
        candidates, truth = (stored[key].astype(int) for key in ("candidates", "truth"))
        return Case(X, candidates, truth, stored["fold"])


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that every benchmark takes."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "--data", type=Path, required=True, help="the folder that holds benchmarks/ and suite/"
    )
    return arguments
