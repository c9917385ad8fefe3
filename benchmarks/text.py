"""GoEmotions from the raw file, with false tags added: Sift beside cleanlab on the same features.

    python -m benchmarks.text --data DIR [--rows 2000] [--encoder NAME] [--cold]

Each line is measured in a process of its own. The encoder's vectors come from the usual cache
where they are in it; with --cold, the first encoder line starts from an empty one.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import tagsift
from benchmarks.peers import Result, cleanlab_pipeline
from tagsift import metrics
from tagsift._arrays import dense

CANDIDATES_PER_ROW = 3
HEADER = ["Features", "Method", "AP", "F1 of verdicts", "Read (s)", "Fit (s)", "Peak (GB)"]


def write_over_tagged(source: Path, folder: Path, rows: int | None, n_labels: int) -> np.ndarray:
    """Copy both raw files, with false tags added to the training one. Return its true tags."""
    lines = {
        name: (source / name).read_text(encoding="utf-8").rstrip("\n").split("\n")[:rows]
        for name in ("train.tsv", "test.tsv")
    }
    cells = [line.split("\t") for line in lines["train.tsv"]]
    truth = np.zeros((len(cells), n_labels), np.int8)
    for row, (_, tags, _) in enumerate(cells):
        truth[row, [int(tag) for tag in tags.split(",")]] = 1
    candidates = tagsift.add_false_tags(truth, CANDIDATES_PER_ROW, random_state=0)
    lines["train.tsv"] = [
        "\t".join([text, ",".join(map(str, np.flatnonzero(tags))), row_id])
        for (text, _, row_id), tags in zip(cells, candidates, strict=True)
    ]
    for name, content in lines.items():
        (folder / name).write_text("\n".join(content) + "\n", encoding="utf-8")
    return truth


def measure(
    folder: Path, labels: Path, truth: np.ndarray, method: str, encoder: str | None
) -> list[str]:
    start = time.perf_counter()
    train = tagsift.load(folder / "train.tsv", labels=labels, encoder=encoder)
    # All that `load` needs of a model, so that both methods get the very same test features.
    reader = argparse.Namespace(
        n_features_in_=train.X.shape[1],
        label_names_=train.label_names,
        featuriser_=train.featuriser,
    )
    test = tagsift.load(folder / "test.tsv", labels=labels, model=reader)
    read = time.perf_counter()
    candidates = dense(train.candidates)
    result = METHODS[method](train.X, candidates, test.X)
    fitted = time.perf_counter()

    names = read_names(labels)
    truth = truth[:, [names.index(name) for name in train.label_names]]
    cleaning = metrics.cleaning_scores(truth, candidates, result.kept)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [
        f"{metrics.average_precision(test.candidates, result.scores):.3f}",
        f"{cleaning['verdict_f1']:.3f}",
        f"{read - start:.1f}",
        f"{fitted - read:.1f}",
        f"{peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.2f}",
    ]


def sift(X_train, candidates, X_test) -> Result:
    model = tagsift.Sift(random_state=0).fit(X_train, candidates)
    return Result(model.decision_function(X_test), model.confidence_, model.credible_labels_)


METHODS = {"Sift": sift, "cleanlab": cleanlab_pipeline}


def read_names(labels: Path) -> list[str]:
    return labels.read_text(encoding="utf-8").split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, help="use only the first rows of each file")
    parser.add_argument("--encoder", default="all-MiniLM-L6-v2", help="or 'none' to skip it")
    parser.add_argument("--cold", action="store_true", help="start from an empty encoder cache")
    arguments = parser.parse_args()
    source = arguments.data / "benchmarks" / "goemotions"
    labels = source / "labels.txt"

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.cold:
            os.environ["TAGSIFT_CACHE"] = str(folder / "cache")
        truth = write_over_tagged(source, folder, arguments.rows, len(read_names(labels)))
        print(f"GoEmotions: {len(truth):,} texts, {CANDIDATES_PER_ROW} candidates a row\n")
        print(f"| {' | '.join(HEADER)} |\n|{'---|' * len(HEADER)}")
        for encoder in [None] if arguments.encoder == "none" else [None, arguments.encoder]:
            for method in METHODS:
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    cells = process.submit(measure, folder, labels, truth, method, encoder).result()
                print(f"| {encoder or 'n-grams'} | {method} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
