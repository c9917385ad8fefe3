"""Users' own files: spreadsheets, JSON, Parquet and the exports of labelling tools.

Each way of storing in `containers` gives a `Table` of named columns, which can be written again
with some cells changed. An adapter in `exports` says what its program means by them. `reading`
settles what is left open, and is the place to start.
"""

from tagsift.data.tables.opening import read_cells
from tagsift.data.tables.reading import read_table

__all__ = ["read_cells", "read_table"]
