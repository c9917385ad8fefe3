"""Decides which cells of an experiment that an earlier release stored can be used again."""

from collections.abc import Collection, Mapping
from typing import Any

# For each release, the methods that still give its results. Take one out when its results change.
# A user's estimator is never among them, since it may use any part of tagsift.
_SINCE_FIRST = {
    *("particle-vls", "particle-map", "pml-lc", "pml-fp", "fpml", "pml-lrs", "drama", "muser"),
    *("pml-ni", "br", "ml-knn", "clr", "lift"),
}
_UNCHANGED_SINCE = {
    "0.1.0": _SINCE_FIRST,
    "0.2.0": _SINCE_FIRST | {"mili", "nlr", "schirn", "pml-lenfn", "pml-plr", "pml-ma"},
}


def versions_that_matter(method: str, versions: Mapping[str, str]) -> dict[str, str]:
    """The versions that a cell ran with, without tagsift's if its method has not changed since."""
    is_unchanged = method in _UNCHANGED_SINCE.get(versions.get("tagsift", ""), ())
    return {name: v for name, v in versions.items() if not (is_unchanged and name == "tagsift")}


def upgrade(record: dict[str, Any]) -> None:
    """Change the content of a cell's file into that of the current format."""
    if record["version"] == 1:
        outcome = record["outcome"]
        outcome["versions"] = record["inputs"]["versions"] | {"tagsift": "0.1.0"}
        # It had no tuning, and kept no scores.
        outcome["chosen"] = [{} for _ in outcome["folds"]]
        outcome["score_files"] = ["" for _ in outcome["folds"]]


def is_same_cell(record: dict[str, Any], inputs: Mapping[str, Any], given: Collection[str]) -> bool:
    """Whether `record` is the cell of `inputs` in format 1, which named its file otherwise.

    A method may have gained parameters since. Their defaults keep its results, so only those
    that the user has `given` must be there.
    """
    old = record["inputs"]
    return (
        record["version"] == 1
        and inputs["method"] in _SINCE_FIRST
        and all(old.get(key) == value for key, value in inputs.items() if key != "parameters")
        and old["parameters"].items() <= inputs["parameters"].items()
        and old["parameters"].keys() >= set(given)
    )
