"""Hugging Face's Parquet files and data sets: numbered tags, named in the schema's metadata."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tagsift.data.options import ReadOptions
from tagsift.data.tables.table import Table


def adapt(table: Table, options: ReadOptions) -> None:
    with suppress(KeyError, TypeError, ValueError):
        features = json.loads(table.metadata[b"huggingface"])["info"]["features"]
        table.export.tag_names |= _class_labels(features, ())


def _class_labels(feature: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    if isinstance(feature, list):
        yield from _class_labels(feature[0], keys)
    elif "_type" not in feature:
        for key, inner in feature.items():
            yield from _class_labels(inner, (*keys, key))
    elif feature["_type"] == "ClassLabel":
        yield ".".join(keys), list(map(str, feature["names"]))
    elif "feature" in feature:
        yield from _class_labels(feature["feature"], keys)
