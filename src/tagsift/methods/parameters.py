"""Types for an estimator's parameters. Each states its range, which `fit` checks."""

from dataclasses import fields, is_dataclass
from functools import partial
from types import NoneType
from typing import Annotated, Literal, TypeAlias, get_args, get_origin

import numpy as np

from tagsift.methods.checks import check_choice, check_number

Number = Annotated[float, check_number]
Positive = Annotated[float, partial(check_number, above=0)]
NonNegative = Annotated[float, partial(check_number, low=0)]
Share = Annotated[float, partial(check_number, low=0, high=1)]
PositiveShare = Annotated[float, partial(check_number, above=0, high=1)]
Count = Annotated[int, partial(check_number, low=0, integer=True)]
PositiveCount = Annotated[int, partial(check_number, low=1, integer=True)]
Seed: TypeAlias = int | np.random.RandomState | None
# For each parameter, the few values that ``--tune`` tries, the default first.
TuningGrid: TypeAlias = dict[str, tuple[object, ...]]


def check_parameters(estimator: object) -> None:
    """Check each field of a dataclass whose type is one of these or a `Literal`, or that | None."""
    for field in fields(estimator) if is_dataclass(estimator) else ():
        value, kind = getattr(estimator, field.name), field.type
        if NoneType in get_args(kind):
            if value is None:
                continue
            kind = get_args(kind)[0]
        if get_origin(kind) is Literal:
            check_choice(value, field.name, get_args(kind))
        elif get_origin(kind) is Annotated:
            _, check = get_args(kind)
            check(value, field.name)
