"""When an iterative solver stops, and what it reports beside its solution."""

from typing import NamedTuple


class Stopping(NamedTuple):
    """The most rounds, and the relative change at which a solver stops sooner."""

    max_iter: int
    tol: float


class History(NamedTuple):
    """The objective after each round, and whether the last round met the tolerance."""

    objective: list[float]
    converged: bool


def has_settled(objective: list[float], tol: float) -> bool:
    """Whether the last round changed the objective by at most `tol` of its size."""
    return len(objective) > 1 and abs(objective[-2] - objective[-1]) <= tol * abs(objective[-2])


def has_stopped_falling(objective: list[float], tol: float, from_round: int = 6) -> bool:
    """Whether the last round lowered the objective by at most `tol` of its size, or raised it."""
    enough = len(objective) >= from_round
    return enough and objective[-2] - objective[-1] <= tol * abs(objective[-2])
