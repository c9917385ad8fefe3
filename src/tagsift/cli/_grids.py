"""What ``compare`` and ``reproduce`` share."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from tagsift._errors import InputError

if TYPE_CHECKING:
    from tagsift.experiments.cells import Results

TimeLimit = Annotated[
    float | None,
    Option(
        "--time-limit",
        metavar="SECONDS",
        help="Stop a cell, and mark it, when one of its folds takes longer than this.",
    ),
]


def split_commas(lists: list[str] | None) -> list[str]:
    """The distinct items of an option that may be repeated, or hold a list with commas."""
    items = (item.strip() for text in lists or [] for item in text.split(","))
    return list(dict.fromkeys(filter(None, items)))


def require_a_result(results: "Results") -> None:
    """A run goes on past cells that fail, but one in which all did is no success."""
    if not any(outcome.status == "done" for outcome in results.values()):
        cell, outcome = next(iter(results.items()))
        raise InputError(f"No cell finished. {cell.label}: {outcome.status}. {outcome.reason}")
