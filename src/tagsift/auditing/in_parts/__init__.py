"""Audit, train on and tag a folder of Parquet files on Dask, with no process holding all rows."""

from tagsift.auditing.in_parts.auditing import audit_folder
from tagsift.auditing.in_parts.fitting import OpenFolder
from tagsift.auditing.in_parts.predicting import predict_folder

__all__ = ["OpenFolder", "audit_folder", "predict_folder"]
