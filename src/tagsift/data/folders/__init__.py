"""A folder of Parquet files as one table: whole in memory, or a part at a time on Dask.

`listing` finds the parts and `whole` reads them all. `layout` settles how each is read when no
process may hold them all; it alone needs Dask.
"""
