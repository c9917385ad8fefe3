"""What the commands for experiments share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tagsift._errors import InputError

if TYPE_CHECKING:
    from tagsift._arrays import Array
    from tagsift.data.dataset import Dataset
    from tagsift.experiments.cells import Results

NOISE_HELP = (
    "flip:P adds each absent tag with probability P; extra:R adds R to each row; features:R adds "
    "R that suit the row's features."
)
Candidates = Annotated[
    int | None,
    Option("--candidates", metavar="K", help="Add random false tags until each row has K."),
]
Noise = Annotated[
    str | None, Option("--noise", metavar="KIND:AMOUNT", help=f"Other false tags. {NOISE_HELP}")
]
Repeats = Annotated[
    int, Option("--repeats", metavar="N", min=1, help="Run N times, each with the next seed.")
]
Tune = Annotated[
    bool,
    Option("--tune", help="In each fold, search the method's tuning_grid, on candidates alone."),
]
TimeLimit = Annotated[
    float | None,
    Option(
        "--time-limit",
        metavar="SECONDS",
        help="Give up on a method for a data set when one fold takes longer than this.",
    ),
]


def folds_for(data: "Dataset", option: str) -> "int | Array":
    """``--folds``: a number, or each row's fold from a file."""
    from tagsift.experiments.fold_files import read_folds

    if option.strip().lstrip("+-").isdecimal():
        return int(option)
    if not Path(option).exists():
        raise InputError(f"--folds {option}: give a whole number, or a file of each row's fold.")
    return read_folds(Path(option), data)


def split_commas(lists: list[str] | None) -> list[str]:
    """The distinct items of an option that may be repeated, or hold a list with commas."""
    items = (item.strip() for text in lists or [] for item in text.split(","))
    return list(dict.fromkeys(filter(None, items)))


def require_a_result(results: "Results") -> None:
    """A run goes on past cells that fail, but one in which all did is no success."""
    if not any(outcome.status == "done" for outcome in results.values()):
        cell, outcome = next(iter(results.items()))
        raise InputError(
            f"No method finished on any data set. {cell.label}: {outcome.status}. {outcome.reason}"
        )
