"""The files of an audit."""

from tagsift.auditing.writing.outputs import check_folder, write

__all__ = ["check_folder", "write"]
