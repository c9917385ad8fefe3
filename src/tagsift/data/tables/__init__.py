"""Users' own files: spreadsheets, JSON, Parquet and the exports of labelling tools.

Each format in `containers` becomes a `Table` of named columns that can be written again with some
cells changed. The modules here then find what each column is for, and read it.
"""

from tagsift.data.tables.reading import read_cells, read_table

__all__ = ["read_cells", "read_table"]
