"""Hugging Face's Parquet files and data sets: numbered tags, named in the schema's metadata."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.columnar import open_parquet, writer_options
from tagsift.data.tables.table import Table

_KEY = b"huggingface"


def adapt(table: Table, options: ReadOptions) -> None:
    with suppress(KeyError, TypeError, ValueError):
        features = json.loads(table.metadata[_KEY])["info"]["features"]
        for title, names in _class_labels(features, ()):
            table.export.tag_names[title] = list(map(str, names))


def with_names(parquet: bytes, title: str, new_names: list[str]) -> bytes:
    """The file, with more names for the ``ClassLabel`` of the column `title`."""
    file = open_parquet(pa.BufferReader(parquet))
    stored = file.read()
    description = json.loads(stored.schema.metadata[_KEY])
    dict(_class_labels(description["info"]["features"], ()))[title].extend(new_names)
    stored = stored.replace_schema_metadata(
        stored.schema.metadata | {_KEY: json.dumps(description)}
    )
    pq.write_table(stored, content := io.BytesIO(), **writer_options(file.metadata))
    return content.getvalue()


def _class_labels(feature: object, keys: tuple[str, ...]) -> Iterator[tuple[str, list[object]]]:
    """Each ``ClassLabel``'s column, and its own list of names."""
    match feature:
        case {"_type": "ClassLabel", "names": list(names)}:
            yield ".".join(keys), names
        case [inner, *_] | {"_type": _, "feature": inner}:
            yield from _class_labels(inner, keys)
        case dict() if "_type" not in feature:
            for key, inner in feature.items():
                yield from _class_labels(inner, (*keys, key))
