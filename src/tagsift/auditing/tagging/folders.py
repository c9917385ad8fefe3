"""Tags for every row of a folder, written as one table a part."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tagsift._errors import InputError
from tagsift._files import refuse_overwriting, staged_folder
from tagsift.auditing.parts import Part, Parts, own_folder
from tagsift.auditing.tagging.predictions import (
    SUFFIXES,
    count_tags,
    prediction_table,
    write_predictions,
)


def predict_folder(
    parts: Parts, model: Any, out: Path, inputs: list[Path], **choice: Any
) -> Counter[str]:
    """Replace the folder `out`, whose suffix names the parts' format. Return `count_tags`."""
    inputs = [*inputs, *parts.input_paths]
    refuse_overwriting(out, inputs)
    _check_replaceable(out)
    suffix = out.suffix if out.suffix.lower() in SUFFIXES else ".csv"
    out, totals = out.resolve(), Counter[str]()
    with (
        staged_folder(out.parent, inputs) as stage,
        TemporaryDirectory(dir=stage, ignore_cleanup_errors=True) as scratch,
    ):
        (stage / out.name).mkdir()
        paths = [stage / out.name / f"{name}{suffix}" for name in parts.part_names]
        predict = partial(_predict_part, model, choice, Path(scratch))
        for counts in parts.map(predict, paths, doing="Predicting"):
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
    model: Any, choice: dict[str, Any], scratch: Path, part: Part, path: Path
) -> dict[str, int]:
    aside, table = own_folder(scratch) / path.name, prediction_table(model, part.read(), **choice)
    write_predictions(table, aside, model.label_names_)
    aside.replace(path)
    return count_tags(table)
