"""From what a user asked to compare to the problems and contenders of a grid."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from tagsift._errors import InputError, TagsiftWarning
from tagsift.data.dataset import Dataset
from tagsift.experiments.cells import Contender, Level, Problem
from tagsift.experiments.protocol import NO_TRUTH, Resampling, draw_problems
from tagsift.experiments.tuning import declared_grid
from tagsift.methods.registry import METHODS, make_method


def make_contenders(
    methods: Sequence[str], sweeps: Mapping[str, list[object]], tune: bool = False
) -> list[Contender]:
    """Each method under every combination of the values in `sweeps`.

    A key is ``method.name`` for one method, or ``name`` for every method that has it.
    """
    estimators = {name: make_method(name) for name in map(_spelt, methods)}
    known = {name: estimator.get_params() for name, estimator in estimators.items()}
    grids: dict[str, dict[str, list[object]]] = {name: {} for name in known}
    # Keys that name their method come last, and so prevail.
    for key in sorted(sweeps, key=lambda key: "." in key):
        owner, _, parameter = key.rpartition(".")
        owners = [_spelt(owner)] if owner else list(known)
        if not known.keys() >= set(owners):
            raise InputError(f"--param {key}: {owner} is not among --methods.")
        takers = [name for name in owners if parameter in known[name]]
        if not takers:
            offered = "; ".join(f"{name} has {', '.join(known[name]) or 'none'}" for name in owners)
            raise InputError(f"--param {key}: there is no parameter {parameter!r}. {offered}.")
        for name in takers:
            grids[name][parameter] = sweeps[key]
    tuned = {name: declared_grid(estimators[name], name, grids[name]) for name in known if tune}
    contenders = [
        Contender(name, dict(zip(grid, values, strict=True)), tuned.get(name, {}))
        for name, grid in grids.items()
        for values in product(*grid.values())
    ]
    return list({contender.label: contender for contender in contenders}.values())


def make_problems(
    sets: Mapping[Path, Dataset], levels: Sequence[Level], resampling: Mapping[Path, Resampling]
) -> list[Problem]:
    """Each data set at each level of noise that it can have, in each repeat."""
    problems = []
    for name, (path, data) in zip(_names(list(sets)), sets.items(), strict=True):
        refusals = {}
        for level in levels:
            try:
                problems += draw_problems(name, data, level, resampling[path])
            except InputError as error:
                refusals[level] = error
                continue
            if problems[-1].data.truth is None:
                warnings.warn(f"{path} is {NO_TRUTH}", TagsiftWarning, stacklevel=2)
        for level, refusal in refusals.items():
            if len(refusals) == len(levels):
                raise InputError(f"{path}: {refusal}")
            message = f"{path} is left out at {level} candidates. {refusal}"
            warnings.warn(message, TagsiftWarning, stacklevel=2)
    return problems


def _spelt(method: str) -> str:
    return method.lower() if method.lower() in METHODS else method


def _names(paths: list[Path]) -> list[str]:
    """Each file's stem, or as much more of its path as tells it from the others."""
    choices = [(path.stem, path.name, f"{path.parent.name}/{path.name}") for path in paths]
    uses = Counter(name for names in choices for name in set(names))
    return [
        next((name for name in names if uses[name] == 1), str(path))
        for path, names in zip(paths, choices, strict=True)
    ]
