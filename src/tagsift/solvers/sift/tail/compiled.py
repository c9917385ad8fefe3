"""Products at chosen cells, and the best few of each row, which NumPy could only do densely.

A sparse matrix is passed as the `(data, indices, indptr)` of its CSR form.
"""

import numpy as np

from tagsift._arrays import Array
from tagsift.solvers.compiling import compiled

Csr = tuple[Array, Array, Array]


@compiled(fastmath=True)
def dense_products(left: Array, right: Array, rows: Array, tags: Array) -> Array:
    """``(left @ right.T)[rows, tags]``."""
    products = np.empty(len(rows), np.float32)
    for cell in range(len(rows)):
        row, tag, total = left[rows[cell]], right[tags[cell]], np.float32(0)
        for column in range(len(row)):
            total += row[column] * tag[column]
        products[cell] = total
    return products


@compiled()
def sparse_products(keys: Csr, weights: Csr, scale: Array, cells: Csr, n_tags: int) -> Array:
    """``keys @ weights`` at `cells`, with what a cell's own value gave each weight taken out."""
    values, columns, starts = keys
    weight, listed, list_starts = weights
    own, tags, cell_starts = cells
    products, cell_of = np.zeros(len(tags), np.float32), np.full(n_tags, -1, np.int32)
    for row in range(len(starts) - 1):
        for cell in range(cell_starts[row], cell_starts[row + 1]):
            cell_of[tags[cell]] = cell
        for at in range(starts[row], starts[row + 1]):
            key, value = columns[at], values[at]
            for entry in range(list_starts[key], list_starts[key + 1]):
                cell = cell_of[listed[entry]]
                if cell >= 0:
                    products[cell] += value * max(weight[entry] - own[cell] * value * scale[key], 0)
        for cell in range(cell_starts[row], cell_starts[row + 1]):
            cell_of[tags[cell]] = -1
    return products


@compiled()
def best_products(keys: Csr, weights: Csr, n_tags: int, k: int) -> Array:
    """The `k` columns where each row of ``keys @ weights`` is highest; -1 where it runs out."""
    values, columns, starts = keys
    weight, listed, list_starts = weights
    best, totals = np.full((len(starts) - 1, k), -1, np.int32), np.zeros(n_tags, np.float32)
    for row in range(len(best)):
        for at in range(starts[row], starts[row + 1]):
            for entry in range(list_starts[columns[at]], list_starts[columns[at] + 1]):
                totals[listed[entry]] += values[at] * weight[entry]
        highest = np.zeros(k, np.float32)
        for key in columns[starts[row] : starts[row + 1]]:
            for tag in listed[list_starts[key] : list_starts[key + 1]]:
                if totals[tag] > highest[-1]:
                    _insert(highest, best[row], totals[tag], tag)
                totals[tag] = 0
    return best


@compiled()
def best_columns(scores: Array, k: int) -> Array:
    """The `k` columns where each row is highest; -1 where it runs out."""
    best = np.full((len(scores), k), -1, np.int32)
    for row in range(len(scores)):
        highest = np.full(k, -np.inf, np.float32)
        for tag, score in enumerate(scores[row]):
            if score > highest[-1]:
                _insert(highest, best[row], score, tag)
    return best


@compiled()
def _insert(highest: Array, best: Array, score: float, tag: int) -> None:
    position = len(best) - 1
    while position and highest[position - 1] < score:
        highest[position], best[position] = highest[position - 1], best[position - 1]
        position -= 1
    highest[position], best[position] = score, tag


@compiled()
def next_highest(values: Array, starts: Array, k: int) -> Array:
    """The highest value after the first `k` in each row of a CSR matrix, and at least 0."""
    result = np.zeros(len(starts) - 1, np.float32)
    for row in range(len(result)):
        highest, positions = np.zeros(k + 1, np.float32), np.empty(k + 1, np.int32)
        for value in values[starts[row] : starts[row + 1]]:
            if value > highest[-1]:
                _insert(highest, positions, value, 0)
        result[row] = highest[-1]
    return result
