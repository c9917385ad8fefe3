"""COCO's JSON: an image is a row, and its tags are the categories of its annotations."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from tagsift._errors import TagsiftWarning
from tagsift.data.messages import naming_damage
from tagsift.data.options import ReadOptions
from tagsift.data.tables.containers.json_records import gather
from tagsift.data.tables.containers.json_text import Copies, Document, JsonPath
from tagsift.data.tables.table import TEXT_LISTS, Edits, Export, Table, sample, text_of

_DESCRIPTION = "COCO annotations"
_TAGS, _FILE = "categories", "file_name"
_OWN = [_FILE, "license", "coco_url", "flickr_url", "date_captured", "path", "url"]
_OWN += ["neg_category_ids", "not_exhaustive_category_ids"]


@dataclass
class _Writer:
    render: Callable[[dict[JsonPath, Any]], bytes]
    images: list[dict[str, Any]]
    category_ids: dict[str, Any]
    # For each image, the index and the tag of each of its annotations.
    annotations: list[list[tuple[int, str]]]
    last_id: int

    def __call__(self, edits: Edits) -> bytes:
        """A dropped tag's annotations go. An added tag has no outline, so its box is the image."""
        copies: dict[int, Copies] = {}
        added: list[dict[JsonPath, Any]] = []
        for row, [values] in edits.items():
            held, image = self.annotations[row], self.images[row]
            copies |= {index: Copies() for index, tag in held if tag not in values[_TAGS]}
            width, height = (int(image.get(side) or 0) for side in ("width", "height"))
            for tag in sorted(set(values[_TAGS]) - {tag for _, tag in held}):
                new = {"id": self.last_id + len(added) + 1, "image_id": image["id"]}
                new |= {"category_id": self.category_ids[tag], "bbox": [0, 0, width, height]}
                added.append({(): new | {"area": width * height, "segmentation": [], "iscrowd": 0}})
        if added:
            message = (
                f"The cleaned copy has {len(added):,} added tags, each boxing its whole image."
            )
            warnings.warn(message, TagsiftWarning, stacklevel=2)
            copies.setdefault(sum(map(len, self.annotations)) - 1, Copies([{}])).extend(added)
        return self.render({(0, "annotations", index): new for index, new in copies.items()})


def read(document: Document) -> Table | None:
    top = document.values[0]
    if not (isinstance(top, dict) and all(isinstance(top.get(k), list) for k in ("images", _TAGS))):
        return None
    with naming_damage(document.name, "COCO, with a known image and category in each annotation"):
        images, annotations = top["images"], top.get("annotations") or []
        rows = {image["id"]: row for row, image in enumerate(images)}
        names = {one["id"]: text_of(one["name"]).strip() for one in top[_TAGS]}
        held: list[list[tuple[int, str]]] = [[] for _ in images]
        for index, one in enumerate(annotations):
            held[rows[one["image_id"]]].append((index, names[one["category_id"]]))
        columns = gather(images, document.name)[0]
    lists = [list(dict.fromkeys(tag for _, tag in own)) for own in held]
    columns[_TAGS] = pa.array(lists, TEXT_LISTS)
    last_id = max([0, *(one["id"] for one in annotations if isinstance(one.get("id"), int))])
    category_ids = {name: number for number, name in names.items()}
    return Table(
        document.name,
        _DESCRIPTION,
        columns,
        _Writer(document.renderer, images, category_ids, held, last_id),
        range(1, len(images) + 1),
        "image",
        export=Export([_TAGS], id="id", bookkeeping=list(_OWN)),
    )


def find_pictures(table: Table, options: ReadOptions) -> None:
    """Beside the file, or as COCO lays them out: ``annotations/a_val.json`` and ``val/``."""
    if not table.description.startswith(_DESCRIPTION) or _FILE not in table.columns:
        return
    home, part = table.folder.absolute(), table.paths[0].name.partition(".")[0].rpartition("_")[2]
    inner = ["", "images", "data", part, f"images/{part}"]
    files = sample(table.columns[_FILE], 20).to_pylist()
    for folder in (outer / name for outer in (home, home.parent) for name in inner):
        if any((folder / file).is_file() for file in files if len(file) < 255):
            table.export.pictures[_FILE] = folder
            return
    if not options.image and options.features is None:
        warnings.warn(
            f"{table.name}: its pictures were not found, so there is little to learn from. Put "
            f"them in {home} or {home / 'images'}, or give their vectors with --features.",
            TagsiftWarning,
            stacklevel=2,
        )
