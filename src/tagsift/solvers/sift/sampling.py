"""The sample of rows from which the settings are learnt, and how many tags are scored densely."""

import numpy as np

from tagsift.judge import FEWEST_USES
from tagsift.solvers.sift.chunks import Chunk, Chunks
from tagsift.solvers.sift.noise import MOST_COMMON

# Beyond so many tags, only those on such a share of the rows are scored densely. Dense work is then
# at most 500 cells a candidate.
ALWAYS_DENSE, _DENSE_SHARE = 256, 1 / 500
_MOST_SAMPLE_CELLS = 8_000_000
# Passes over all the rows cost more than this many more rows in the sample.
_NEARLY_ALL = 0.85


def draw_sample(rows: Chunks, size: int, rng: np.random.Generator) -> Chunk:
    """A random sample of the rows. If it would hold nearly all, it holds all."""
    size = min(size, _MOST_SAMPLE_CELLS // min(rows.n_tags, ALWAYS_DENSE))
    chosen = rng.choice(
        rows.n_rows, rows.n_rows if size > _NEARLY_ALL * rows.n_rows else size, replace=False
    )
    sample = rows.gather(chosen)
    most = _MOST_SAMPLE_CELLS // n_dense(sample)
    return sample if most > _NEARLY_ALL * len(sample) else sample.among(chosen[:most])


def n_dense(sample: Chunk) -> int:
    uses = sample.candidates.sum(axis=0)
    n_frequent = int((uses >= max(_DENSE_SHARE * len(sample), FEWEST_USES)).sum())
    return min(max(n_frequent, ALWAYS_DENSE), MOST_COMMON, len(uses))
