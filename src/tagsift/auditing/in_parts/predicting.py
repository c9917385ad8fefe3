"""Tags for every row of a folder, written as one table a part."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tagsift._blocks import results, tasks
from tagsift._errors import InputError
from tagsift._files import refuse_overwriting, staged_folder
from tagsift.auditing.in_parts.fitting import OpenFolder
from tagsift.auditing.in_parts.writing import own_folder, part_names
from tagsift.auditing.tagging.predictions import (
    SUFFIXES,
    count_tags,
    prediction_table,
    write_predictions,
)
from tagsift.data.folders.layout import Layout
from tagsift.data.folders.parts import Part


def predict_folder(
    source: OpenFolder, model: Any, out: Path, inputs: list[Path], **choice: Any
) -> Counter[str]:
    """Replace the folder `out`, whose suffix names the parts' format. Return `count_tags`."""
    inputs = [*inputs, *source.input_paths]
    refuse_overwriting(out, inputs)
    _check_replaceable(out)
    suffix = out.suffix if out.suffix.lower() in SUFFIXES else ".csv"
    parts, out, totals = source.folder.parts, out.resolve(), Counter[str]()
    with (
        staged_folder(out.parent, inputs) as stage,
        TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as scratch,
    ):
        (stage / out.name).mkdir()
        paths = [stage / out.name / f"{name}{suffix}" for name in part_names(len(parts))]
        predict = partial(_predict_part, source.layout, model, choice, Path(scratch))
        for counts in results(tasks(predict, parts, paths), "Predicting"):
            totals.update(counts)
    return totals


def _check_replaceable(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, and --scheduler writes a folder. Choose another --out.")
    for entry in out.iterdir() if out.exists() else ():
        if not (entry.is_file() and re.fullmatch(r"part-\d{5,}\.\w+|\.DS_Store", entry.name)):
            raise InputError(
                f"{out} would be replaced, and holds more than predictions: {entry.name!r}. "
                "Choose another --out."
            )


def _predict_part(
    layout: Layout, model: Any, choice: dict[str, Any], scratch: Path, part: Part, path: Path
) -> dict[str, int]:
    aside, cells = own_folder(scratch) / path.name, layout.open(part)
    data = layout.labelled(part, cells)
    data.X = layout.features(cells).X
    table = prediction_table(model, data, **choice)
    write_predictions(table, aside, model.label_names_)
    aside.replace(path)
    return count_tags(table)
