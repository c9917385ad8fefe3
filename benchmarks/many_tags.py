"""Sift on a long vocabulary."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from tagsift._arrays import Array, Matrix

OWn_words, USED_WORDS, RANDOM_WORDS = 8, 4, 14
TRUE_TAGS, FALSE_TAGS = 4, 1


def many_tags(
    n_rows: int, n_tags: int, seed: int = 0, n_words: int = 30_000
) -> tuple[Matrix, Matrix, Matrix]:
    """Counts of words, candidates and true tags. Every `seed` gives a tag the same words.

    A row has five tags, drawn by Zipf's law. Four are true, and each of those puts four of its
    own eight words into the row; 14 more words are random.
    """
    own_words = np.random.default_rng(0).integers(n_words, size=(n_tags, OWn_words))
    rng = np.random.default_rng([1, seed])
    popularity = 1 / np.arange(1, n_tags + 1)
    tags = np.zeros((n_rows, TRUE_TAGS + FALSE_TAGS), int)
    while (repeats := (np.diff(np.sort(tags), axis=1) == 0).any(axis=1)).any():
        tags[repeats] = rng.choice(n_tags, tags[repeats].shape, p=popularity / popularity.sum())
    true = tags[:, :TRUE_TAGS]
    used = rng.permuted(own_words[true], axis=2)[:, :, :USED_WORDS].reshape(n_rows, -1)
    words = np.hstack([used, rng.integers(n_words, size=(n_rows, RANDOM_WORDS))])
    return _counts(words, n_words), _counts(tags, n_tags), _counts(true, n_tags)


def _counts(columns: Array, width: int) -> Matrix:
    rows = np.arange(len(columns), dtype=np.int32).repeat(columns.shape[1])
    cells = rows, columns.ravel().astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), cells), (len(columns), width))


def write_table(path: Path, n_rows: int, n_tags: int) -> None:
    def named(matrix: Matrix, prefix: str, separator: str) -> list[str]:
        rows = np.split(matrix.indices, matrix.indptr[1:-1])
        return [separator.join(f"{prefix}{column}" for column in row) for row in rows]

    X, candidates, _ = many_tags(n_rows, n_tags)
    table = pd.DataFrame({"text": named(X, "w", " "), "tags": named(candidates, "tag", ";")})
    table.to_csv(path, index_label="id")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--write", type=Path, required=True)
    arguments.add_argument("--rows", type=int, default=20_000)
    arguments.add_argument("--tags", type=int, default=3000)
    options = arguments.parse_args()
    write_table(options.write, options.rows, options.tags)


if __name__ == "__main__":
    main()
