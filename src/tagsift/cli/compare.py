"""``tagsift compare``: methods by data sets by noise levels."""

import ast
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tagsift._errors import InputError
from tagsift.cli import _options as options
from tagsift.cli._grids import TimeLimit, require_a_result, split_commas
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
Sweeps = Annotated[
    list[str] | None,
    Option(
        "--param",
        metavar="[METHOD.]NAME=V,V",
        help="Set a parameter, or sweep it over several values. Repeatable.",
    ),
]


def compare(
    files: Files,
    methods: Methods,
    out: options.OutFolder,
    candidates: Levels = None,
    params: Sweeps = None,
    folds: options.Folds = 5,
    time_limit: TimeLimit = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    tags: options.Tags = None,
    truth: options.Truth = None,
    id: options.Id = None,
    text: options.Text = None,
    ignore: options.Ignore = None,
    labels: options.Labels = None,
    encoder: options.Encoder = None,
) -> None:
    """Compare methods on the same folds and noise, with tests and plots.

    Each finished cell is stored in DIR. Run the same command again to resume.
    """
    from tagsift._files import staged_folder
    from tagsift.experiments.cells import Cell
    from tagsift.experiments.planning import make_contenders, make_problems
    from tagsift.experiments.reporting import outputs
    from tagsift.experiments.reporting.comparison import Comparison
    from tagsift.experiments.running.grid import Runner

    runner = Runner(out / outputs.CELLS, time_limit, jobs, scheduler, tell)
    levels = list(dict.fromkeys(map(_level, split_commas(candidates)))) or [None]
    contenders = make_contenders(_method_names(methods), _sweeps(params or []))
    columns = {"tags": tags, "truth": truth, "id": id, "text": text, "ignore": ignore}
    sets = {
        file: options.read_data(file, labels=labels, encoder=encoder, **columns)
        for file in {file.resolve(): file for file in files}.values()
    }
    problems = make_problems(sets, levels, folds, seed)
    inputs = [path for data in sets.values() for path in data.input_paths]
    outputs.claim_folder(out, inputs)

    results = runner.run(Cell(problem, each) for problem in problems for each in contenders)
    comparison = Comparison(results, time_limit)
    with staged_folder(out, inputs) as stage:
        comparison.write(stage)
    require_a_result(results)
    if as_json:
        print_json({"cells": [outputs.cell_as_json(*result) for result in results.items()]})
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


def _level(text: str) -> int | None:
    if text != "given" and not text.isdecimal():
        raise InputError(f"--candidates {text}: give whole numbers, as in 3,4,5, or 'given'.")
    return None if text == "given" else int(text)


def _sweeps(params: list[str]) -> dict[str, list[Any]]:
    sweeps: dict[str, list[Any]] = {}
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
