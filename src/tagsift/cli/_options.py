"""The options that commands share, so that each is spelt and explained once."""

import ast
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tagsift._errors import InputError
from tagsift.cli._terminal import tell
from tagsift.methods.registry import METHODS, make_method

if TYPE_CHECKING:
    from tagsift.data.dataset import Dataset

DataFile = Annotated[
    Path, Argument(metavar="FILE", help="A table, an export, a benchmark file or a Parquet folder.")
]
OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write in.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]

Method = Annotated[
    str, Option("--method", metavar="NAME", help=f"{', '.join(METHODS)}, or module:Class.")
]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="NAME=VALUE", help="Set a parameter of the method. Repeatable."),
]
Seed = Annotated[
    int, Option("--seed", min=0, max=2**32 - 1, help="The same seed gives the same result.")
]
Jobs = Annotated[int | None, Option("--jobs", help="Cores to use. Default, or -1: all.")]
Folds = Annotated[int, Option("--folds", min=2, help="Folds of cross-validation.")]
Verified = Annotated[
    list[Path] | None,
    Option("--verified", metavar="FILE", help="Answers, such as row-check.csv. Repeatable."),
]
WrongShare = Annotated[
    float | None,
    Option(
        "--wrong-share",
        metavar="SHARE",
        min=0,
        max=1,
        help="About what share is wrong.",
    ),
]
MaxTrue = Annotated[
    int | None, Option("--max-true", metavar="N", min=1, help="The most true tags a row has.")
]
Scheduler = Annotated[
    str | None,
    Option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, or 'local' to start one."),
]


def read_data(file: Path, **options: Any) -> "Dataset":
    """Load `file`, and say on stderr what was chosen while reading it."""
    from tagsift.data.loading import load

    data = load(file, **options)
    for note in data.notes:
        tell(note)
    return data


def move_encoder(model: Any, encoder: str | None) -> None:
    """Tell a stored model where its encoder is now."""
    if encoder is None:
        return
    featuriser = getattr(model, "featuriser_", None)
    if featuriser is None or featuriser.encoder is None:
        raise InputError("The model was trained without an encoder. Leave --encoder out.")
    model.featuriser_ = featuriser.with_encoder(encoder)


def build_method(name: str, params: list[str] | None, seed: int, jobs: int | None) -> Any:
    """The unfitted estimator that the common options describe."""
    allow_local_imports(name)
    parameters = {key: parse_value(value) for key, value in map(split_param, params or [])}
    return make_method(name, parameters, seed=seed, jobs=limit_cores(jobs))


def allow_local_imports(method: str) -> None:
    """Let ``module:Class`` name a file in the current folder, as ``python`` would."""
    if ":" in method and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def limit_cores(jobs: int | None) -> int:
    """Hold the numerical libraries to ``--jobs`` threads, and return it as an ``n_jobs``."""
    if jobs is None or jobs == -1:
        return -1
    if jobs < 1:
        raise InputError(f"--jobs {jobs}: give a number of cores from 1, or -1 for all.")
    import sklearn  # noqa: F401  (only libraries that are loaded can be limited)
    from threadpoolctl import threadpool_limits

    threadpool_limits(jobs)
    return jobs


def split_param(param: str) -> tuple[str, str]:
    name, equals, value = param.partition("=")
    if not (name and equals):
        raise InputError(f"--param {param}: write it as name=value.")
    return name.strip(), value.strip()


def parse_value(text: str) -> Any:
    """A Python literal where `text` is one, otherwise the text itself."""
    words = {"true": True, "false": False, "none": None}
    try:
        return words[text.lower()] if text.lower() in words else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
