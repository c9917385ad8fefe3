"""The sample of rows from which the settings are learnt, and how many tags are scored densely."""

from functools import partial

import numpy as np

from tagsift._arrays import Array
from tagsift.solvers.judge import FEWEST_USES
from tagsift.solvers.sift.chunks import Chunk, Chunks, ChunksInMemory
from tagsift.solvers.sift.noise import MOST_COMMON

# Beyond so many tags, only those on such a share of the rows are scored densely. Dense work is then
# at most 500 cells a candidate.
ALWAYS_DENSE, _DENSE_SHARE = 256, 1 / 500
_MOST_SAMPLE_CELLS = 8_000_000
_NEARLY_ALL = 0.8


def draw_sample(rows: Chunks, size: int, rng: np.random.Generator) -> tuple[Chunk, Array]:
    """A random sample and the checked rows, and which of them were drawn at random."""
    n_rows, _, n_labels = rows.shape
    size = min(size, _MOST_SAMPLE_CELLS // min(n_labels, ALWAYS_DENSE), n_rows)
    # Taking a few more rows is much cheaper than passing over all the rows again.
    size = n_rows if size >= _NEARLY_ALL * n_rows else size
    chosen = rng.choice(n_rows, size, replace=False)
    sample = rows.gather(partial(_chosen_or_checked, chosen))
    if _NEARLY_ALL * size > (most := _MOST_SAMPLE_CELLS // n_dense(sample)):
        chosen = chosen[:most]
    sample = ChunksInMemory(sample).gather(partial(_chosen_or_checked, chosen))
    return sample, np.isin(sample.index, chosen)


def n_dense(sample: Chunk) -> int:
    uses = sample.candidates.sum(axis=0)
    n_frequent = int((uses >= max(_DENSE_SHARE * len(sample), FEWEST_USES)).sum())
    return min(max(n_frequent, ALWAYS_DENSE), MOST_COMMON, len(uses))


def _chosen_or_checked(chosen: Array, chunk: Chunk) -> Array:
    wanted = np.isin(chunk.index, chosen)
    if chunk.verified is None:
        return wanted
    return wanted | ((chunk.verified != 0).sum(axis=1) > 0)
