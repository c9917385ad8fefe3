"""The model file: one zip of JSON and plain arrays, which runs no code when it is loaded."""

from tagsift.storage.model_file import check_storable, load_model, save_model

__all__ = ["check_storable", "load_model", "save_model"]
