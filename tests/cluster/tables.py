"""Small tables, and folders of them."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tests.problems import over_tagged

NAMES = np.array(["cat", "dog", "eel", "fox"])
QUICK = ["--param", "n_centers=60", "--param", "sample_size=400"]


def animals(n_rows=1200):
    X, candidates, truth = over_tagged(n_rows=n_rows, spread=0.8)
    return pa.table(
        {
            "id": [f"r{row}" for row in range(n_rows)],
            "embedding": X.tolist(),
            "tags": [NAMES[row > 0].tolist() for row in candidates],
            "truth": [NAMES[row > 0].tolist() for row in truth],
        }
    )


def write_files(folder, files, **options):
    for name, table in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(table), folder / name, **options)
    return folder


def write_parts(folder, table, cuts):
    """Names that sort in the order of the rows only if they are read as numbers."""
    spans = enumerate(pairwise([0, *cuts, len(table)]), 8)
    return write_files(folder, {f"part.{n}.parquet": table[a:b] for n, (a, b) in spans})


def read_lines(path):
    """A table of an audit, whether one file or parts, in the order of the rows."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    lines = pd.concat(pd.read_csv(file, keep_default_na=False) for file in files)
    return lines.sort_values(list(lines.columns.intersection(["row", "tag"])), ignore_index=True)
