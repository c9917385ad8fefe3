"""COCO's JSON: an image is a row, and its tags are the categories of its annotations."""

from typing import Any

import pyarrow as pa

from tagsift.data.messages import naming_damage, warn
from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.json_records import gather
from tagsift.data.tables.containers.json_text import Copies, Document
from tagsift.data.tables.table import TEXT_LISTS, Edits, Export, Table, text_of

_DESCRIPTION = "COCO annotations"
_TAGS, _FILE = "categories", "file_name"
_OWN = [_FILE, "license", "coco_url", "flickr_url", "date_captured", "path", "url"]
_OWN += ["neg_category_ids", "not_exhaustive_category_ids"]


def read(document: Document, values: list[Any]) -> Table | None:
    top = values[0]
    if not (isinstance(top, dict) and all(isinstance(top.get(k), list) for k in ("images", _TAGS))):
        return None
    images, annotations = top["images"], top.get("annotations") or []
    with naming_damage(document.name, "COCO's instances, each of a known image and category"):
        rows = {image["id"]: row for row, image in enumerate(images)}
        names = {one["id"]: text_of(one["name"]).strip() for one in top[_TAGS]}
        # For each image, the tag of each of its annotations, by the annotation's index.
        held: list[dict[int, str]] = [{} for _ in images]
        for index, one in enumerate(annotations):
            held[rows[one["image_id"]]][index] = names[one["category_id"]]

    def render(edits: Edits) -> bytes:
        """A dropped tag's annotations go."""
        dropped = [
            index
            for row, [values] in edits.items()
            for index, tag in held[row].items()
            if tag not in values[_TAGS]
        ]
        return document.render({(0, "annotations", index): Copies() for index in dropped})

    columns = gather(images, document.name)[0]
    columns[_TAGS] = pa.array([list(dict.fromkeys(own.values())) for own in held], TEXT_LISTS)
    # An added tag would need a box, and an invented one would mislead a detector.
    export = Export([_TAGS], id="id", bookkeeping=list(_OWN), takes_added_tags=False)
    positions = range(1, len(images) + 1)
    return Table(document.name, _DESCRIPTION, columns, render, positions, "image", export=export)


def adapt(table: Table, options: ReadOptions) -> None:
    """Pictures lie beside the file, or as in ``annotations/instances_val.json`` and ``val/``."""
    if not (table.description.startswith(_DESCRIPTION) and table.has(_FILE)):
        return
    home, part = table.folder.absolute(), table.paths[0].name.partition(".")[0].rpartition("_")[2]
    inner = ["", "images", "data", part, f"images/{part}"]
    for folder in (outer / name for outer in (home, home.parent) for name in inner):
        if any((folder / file).is_file() for file in table[_FILE].sample(20) if len(file) < 255):
            table.export.pictures[_FILE] = folder
            return
    if not options.image and options.features is None:
        warn(
            f"{table.name}: its pictures were not found, so there is little to learn from. Put "
            f"them in {home} or {home / 'images'}, or give their vectors with --features."
        )
