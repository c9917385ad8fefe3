"""Numbers, tags and rows as text."""

import json
import re
from collections.abc import Iterable

from tagsift.data.dataset import Dataset

# What a reader could take for a separator, a list, a quote or a formula.
_NEEDS_QUOTING = re.compile(r"""[,;|#\[\]{}()"'\x00-\x1f]|^[\s=+\-@]|\s$|^$""")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Rounding never claims all or none."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def tags_as_text(rows: Iterable[list[str]], label_names: Iterable[str]) -> list[str]:
    """``a, b``; or JSON lists in every row, if any of the tags could be misread so."""
    if any(map(_NEEDS_QUOTING.search, label_names)):
        return [json.dumps(tags, ensure_ascii=False) for tags in rows]
    return [", ".join(tags) for tags in rows]


def row_texts(data: Dataset, longest: int | None) -> list[str]:
    """Each row's text and pictures on one line; without any, its other values by name."""
    titles = {name: "" for name, kind in data.kinds.items() if kind in ("text", "image")}
    titles = titles or {
        name: f"{name}: " for name, kind in data.kinds.items() if kind != "embedding"
    }
    if data.records is None or not titles:
        return [""] * len(data.ids)
    columns = [data.records[name].astype("string").fillna("").tolist() for name in titles]
    lines = (zip(titles.values(), line, strict=True) for line in zip(*columns, strict=True))
    texts = (" | ".join([title + cell for title, cell in line if cell]) for line in lines)
    return [" ".join(text[:longest].splitlines()) for text in texts]
