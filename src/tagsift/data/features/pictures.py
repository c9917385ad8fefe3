"""A column of paths to pictures: their vectors, and their thumbnails."""

import hashlib
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from tagsift._arrays import Array
from tagsift._errors import InputError, TagsiftWarning
from tagsift._progress import track
from tagsift._state import storable
from tagsift.data.features import dinov2
from tagsift.data.features.vector_cache import Vectors, cached_vectors

MAX_PIXELS = 100_000_000
# Pillow opens more, but some of those through other programs.
_FORMATS = {"JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "JPEG2000", "PPM"}
_URL = re.compile(r"[a-z][a-z0-9+.-]+://|data:", re.IGNORECASE)
# Names all that decides a picture's vector. Another encoder or another resizing needs another.
_RECIPE = "dinov2-small-224"


@storable("pictures")
@dataclass(frozen=True)
class Pictures:
    """A picture that is missing or unreadable takes the training mean."""

    column: str
    recipe: str
    mean: Array

    def __post_init__(self) -> None:
        if self.recipe != _RECIPE or self.mean.shape != (dinov2.WIDTH,):
            raise ValueError("its pictures were encoded in an unknown way")

    def transform(self, records: pd.DataFrame) -> Array:
        paths = records[self.column].tolist()
        vectors, faults = encode_pictures(paths)
        if faults:
            warnings.warn(
                f"{len(faults):,} of the pictures in {self.column!r} cannot be read, and count as "
                f"an average picture: {_listed(faults)}.",
                TagsiftWarning,
                stacklevel=2,
            )
        rows = [vectors.get(path, self.mean) for path in paths]
        return np.array(rows, np.float32).reshape(len(paths), dinov2.WIDTH)


def fit_pictures(records: pd.DataFrame, column: str) -> Pictures:
    vectors, faults = encode_pictures(records[column].tolist())
    if not vectors:
        raise InputError(
            f"No picture in {column!r} can be read: {_listed(faults) or 'its cells are empty'}. "
            "Give paths of files, absolute or from the folder of the table."
        )
    return Pictures(column, _RECIPE, np.mean(list(vectors.values()), axis=0))


def locate(cells: Iterable[str], folder: Path) -> list[str]:
    """Absolute paths, where the cells' own start from `folder`. A URL stays as it is."""
    folder, cells = folder.absolute(), map(str.strip, cells)
    return [cell if not cell or _URL.match(cell) else str(folder / cell) for cell in cells]


def thumbnail(path: str, size: int = 160) -> bytes | None:
    """A JPEG with no metadata, at most `size` pixels a side. None if there is no picture."""
    try:
        picture = _open(path, size)
    except _UnreadableError:
        return None
    picture.thumbnail((size, size))
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=70)
    return jpeg.getvalue()


class _UnreadableError(Exception):
    """Its message says why, in a few words."""


def encode_pictures(paths: list[str]) -> tuple[Vectors, dict[str, str]]:
    """The vector of each path that has one, and what is wrong with the others."""
    keys = {path: _digest(path) or ascii(path) for path in dict.fromkeys(paths) if path}
    path_of = {key: path for path, key in keys.items()}
    network, faults = cache(dinov2.Dinov2), {}

    def encode(missing: list[str]) -> Iterator[Vectors]:
        for key in track(missing, "Encoding pictures"):
            try:
                picture = _open(path_of[key], dinov2.SIDE)
            except _UnreadableError as fault:
                faults[key] = str(fault)
                continue
            # Squeezed and not cropped: a tag may be about something at the edge.
            square = picture.resize((dinov2.SIDE, dinov2.SIDE), Image.Resampling.BICUBIC)
            yield {key: network().encode(np.asarray(square))}

    vectors = cached_vectors(path_of, encode, _RECIPE) if keys else {}
    return (
        {path: vectors[key] for path, key in keys.items() if key in vectors},
        {path: faults[key] for path, key in keys.items() if key in faults},
    )


def _digest(path: str) -> str:
    """A picture is known by its content, so it may move, and an edited one is encoded again."""
    with suppress(OSError, ValueError):
        if not _URL.match(path) and Path(path).is_file():
            with Path(path).open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return ""


def _open(path: str, side: int) -> Image.Image:
    """In RGB, upright and on white. A large JPEG is decoded only as finely as `side` needs."""
    if _URL.match(path):
        raise _UnreadableError("a URL, which is never fetched")
    too_large = _UnreadableError(f"over the limit of {MAX_PIXELS:,} pixels")
    formats = sorted(_FORMATS.intersection(Image.registered_extensions().values()))
    try:
        if not Path(path).is_file():
            raise _UnreadableError("no such file")
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=formats) as file:
            if file.width * file.height > MAX_PIXELS:
                raise too_large
            file.draft(None, (2 * side, 2 * side))
            return _to_rgb(ImageOps.exif_transpose(file))
    except Image.DecompressionBombError:
        raise too_large from None
    except (_UnreadableError, MemoryError):
        raise
    # Each of Pillow's decoders has errors of its own.
    except Exception as error:
        reason = getattr(error, "strerror", None) or "damaged, or not a picture"
        raise _UnreadableError(reason.lower()) from error


def _to_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip these deeper greys at 255, which makes most scans white.
        greys = np.nan_to_num(np.asarray(picture, np.float32))
        picture = Image.fromarray(np.uint8((greys - greys.min()) / (np.ptp(greys) or 1) * 255))
    with_alpha = picture.convert("RGBA")
    white = Image.new("RGB", picture.size, "white")
    white.paste(with_alpha, mask=with_alpha)
    return white


def _listed(faults: dict[str, str], most: int = 20) -> str:
    named = [f"{path[:200]!r} ({fault})" for path, fault in list(faults.items())[:most]]
    return ", ".join(named) + (f" and {len(faults) - most:,} more" if len(faults) > most else "")
