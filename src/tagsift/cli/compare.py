"""``tagsift compare``: methods by data sets by noise levels."""

import ast
from itertools import cycle
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tagsift._errors import InputError
from tagsift.cli import _options as options
from tagsift.cli._grids import (
    NOISE_HELP,
    Repeats,
    TimeLimit,
    Tune,
    folds_for,
    require_a_result,
    split_commas,
)
from tagsift.cli._reading import Reading, reads_data
from tagsift.cli._terminal import print_json, tell
from tagsift.methods.registry import METHODS

Files = Annotated[list[Path], Argument(metavar="FILE...", help="The data sets.")]
Methods = Annotated[
    list[str],
    Option(
        "--methods",
        metavar="A,B",
        help=f"Any of {', '.join(METHODS)}, module:Class, or all. "
        "Wins and losses are those of the first.",
    ),
]
Levels = Annotated[
    list[str] | None,
    Option(
        "--candidates",
        metavar="K,K",
        help="Noise levels: add false tags until each row has K. "
        "'given', the default, leaves the tags as they are.",
    ),
]
Noises = Annotated[
    list[str] | None,
    Option("--noise", metavar="KIND:AMOUNT,...", help=f"Other noise levels. {NOISE_HELP}"),
]
Folds = Annotated[
    str,
    Option(
        "--folds",
        metavar="N|FILE,...",
        help="How many folds, or for each data set a table with a column 'fold'.",
    ),
]
Sweeps = Annotated[
    list[str] | None,
    Option(
        "--param",
        metavar="[METHOD.]NAME=V,V",
        help="Set a parameter, or sweep it over several values. Repeatable.",
    ),
]


@reads_data()
def compare(
    files: Files,
    methods: Methods,
    out: options.OutFolder,
    candidates: Levels = None,
    noise: Noises = None,
    params: Sweeps = None,
    tune: Tune = False,
    folds: Folds = "5",
    repeats: Repeats = 1,
    time_limit: TimeLimit = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    *,
    reading: Reading,
) -> None:
    """Compare methods on the same folds and noise, with tests and plots.

    Each result is stored in DIR as it finishes. Run the same command again to resume.
    """
    from tagsift._files import staged_folder
    from tagsift.data.noise import Noise
    from tagsift.experiments.cells import Cell, Level
    from tagsift.experiments.planning import make_contenders, make_problems
    from tagsift.experiments.protocol import Resampling
    from tagsift.experiments.reporting import outputs
    from tagsift.experiments.reporting.comparison import Comparison
    from tagsift.experiments.running.grid import Runner

    runner = Runner(out / outputs.CELLS, time_limit, jobs, scheduler, tell)
    levels: list[Level] = [
        *map(_level, split_commas(candidates)),
        *map(Noise.parse, split_commas(noise)),
    ]
    contenders = make_contenders(_method_names(methods), _sweeps(params or []), tune)
    files = list({file.resolve(): file for file in files}.values())
    fold_options = _for_each_file(folds, files)
    sets = {file: options.read_data(file, **reading) for file in files}
    resampling = {
        file: Resampling(folds_for(data, fold_options[file]), repeats, seed)
        for file, data in sets.items()
    }
    problems = make_problems(sets, list(dict.fromkeys(levels)) or [None], resampling)
    inputs = [path for data in sets.values() for path in data.input_paths]
    inputs += filter(Path.is_file, map(Path, fold_options.values()))
    outputs.claim_folder(out, inputs)

    results = runner.run(Cell(problem, each) for problem in problems for each in contenders)
    comparison = Comparison(results, time_limit)
    with staged_folder(out, inputs) as stage:
        comparison.write(stage)
    require_a_result(comparison.results)
    if as_json:
        print_json({"cells": [outputs.cell_as_json(*each) for each in comparison.results.items()]})
    else:
        print(
            f"{comparison.table('average_precision').markdown()}\n\n{comparison.caveats()}".strip()
        )
    tell(f"Wrote {out / outputs.SUMMARY}, with every table and plot beside it.")


def _method_names(lists: list[str]) -> list[str]:
    names = []
    for name in split_commas(lists):
        options.allow_local_imports(name)
        names += list(METHODS) if name == "all" else [name]
    if not names:
        raise InputError("--methods is empty. Name some, as in --methods sift,br.")
    return names


def _for_each_file(folds: str, files: list[Path]) -> dict[Path, str]:
    given = [folds] if Path(folds).is_file() else folds.split(",")
    if len(given) not in (1, len(files)):
        raise InputError(f"--folds {folds}: give one for all data sets, or one for each.")
    return dict(zip(files, cycle(given)))


def _level(text: str) -> int | None:
    if text != "given" and not text.isdecimal():
        raise InputError(f"--candidates {text}: give whole numbers, as in 3,4,5, or 'given'.")
    return None if text == "given" else int(text)


def _sweeps(params: list[str]) -> dict[str, list[object]]:
    sweeps: dict[str, list[object]] = {}
    for key, text in map(options.split_param, params):
        sweeps.setdefault(key, []).extend(map(options.parse_value, _split_values(text)))
    return sweeps


def _split_values(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    source = f"[{text}]"
    try:
        parsed = ast.parse(source, mode="eval").body
    except SyntaxError:
        parsed = None
    if isinstance(parsed, ast.List) and parsed.elts:
        return [ast.get_source_segment(source, value) or "" for value in parsed.elts]
    return [value.strip() for value in text.split(",")]
