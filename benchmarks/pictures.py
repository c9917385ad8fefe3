"""Real pictures with false tags added: Sift beside cleanlab, on the same vectors.

    python -m benchmarks.pictures [--fashion DIR] [--rows 400] [--seeds 3]

The handwritten digits (Alpaydin and Kaynak 1998) come with scikit-learn. The product photos are
the test files of Fashion-MNIST (Xiao et al. 2017), as Debian's dataset-fashion-mnist installs them.
"""

import argparse
import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score

from benchmarks.peers import cleanlab_pipeline
from benchmarks.scoring import print_table, sift
from tagsift import add_false_tags
from tagsift._arrays import dense
from tagsift.data.features import fit_featuriser

# For each class, one that looks like it.
LOOKALIKES = {"digits": [6, 7, 3, 8, 9, 6, 5, 1, 3, 4], "fashion": [6, 3, 4, 0, 2, 7, 0, 9, 2, 7]}


def digits() -> tuple[np.ndarray, np.ndarray]:
    data = load_digits()
    return np.uint8(data.images * 255 / 16), data.target


def fashion(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    def read(name: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress((folder / f"t10k-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


def encode(pictures: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"{row}.png")) for row in range(len(pictures))]
        for picture, path in zip(pictures, paths, strict=True):
            Image.fromarray(picture).save(path)
        return fit_featuriser(pd.DataFrame({"picture": paths}), {"picture": "image"})[1]


def over_tag(truth: np.ndarray, lookalikes: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    some = np.random.default_rng(seed).random((len(truth), 1)) < 0.3
    return {
        "random, 30% of rows": np.where(some, add_false_tags(truth, 2, random_state=seed), truth),
        "lookalike, 30% of rows": truth | some * lookalikes,
        "two random, every row": add_false_tags(truth, 3, random_state=seed),
    }


def measure(X: np.ndarray, truth: np.ndarray, candidates: np.ndarray) -> dict[str, float]:
    given = candidates > 0
    results = {"Sift": sift(X, candidates, X), "cleanlab": cleanlab_pipeline(X, candidates, X)}
    figures = {}
    for name, result in results.items():
        figures[f"AUC, {name}"] = roc_auc_score(truth[given], dense(result.confidence)[given])
        figures[f"Errors, {name}"] = np.mean(truth[given] != dense(result.kept)[given])
    return dict(sorted(figures.items())) | {"Errors, keeping all": 1 - truth[given].mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--rows", type=int, default=400, help="the first pictures of each set")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    sets = {"digits": digits()}
    if arguments.fashion.is_dir():
        sets["fashion"] = fashion(arguments.fashion)
    else:
        print(f"There is no {arguments.fashion}, so Fashion-MNIST is left out.\n")

    lines, one_hot = [], np.eye(10, dtype=np.int8)
    for name, (pictures, classes) in sets.items():
        X, classes = encode(pictures[: arguments.rows]), classes[: arguments.rows]
        truth, lookalikes = one_hot[classes], one_hot[LOOKALIKES[name]][classes]
        for seed in range(arguments.seeds):
            for noise, candidates in over_tag(truth, lookalikes, seed).items():
                lines.append({"case": f"{name}: {noise}", **measure(X, truth, candidates)})
    table = pd.DataFrame(lines).groupby("case", sort=False).mean()
    table.loc["Mean"] = table.mean()
    print_table(table, "Pictures: false tags")


if __name__ == "__main__":
    main()
