"""``tagsift evaluate``: cross-validate one method."""

from typing import Annotated

from typer import Option

from tagsift._errors import InputError
from tagsift.cli import _options as options
from tagsift.cli._grids import Candidates, Noise, Repeats, Tune, folds_for
from tagsift.cli._reading import Reading, reads_data
from tagsift.cli._terminal import print_json
from tagsift.methods.registry import DEFAULT_METHOD

Folds = Annotated[
    str,
    Option("--folds", metavar="N|FILE", help="How many folds, or a table with a column 'fold'."),
]


@reads_data()
def evaluate(
    file: options.DataFile,
    method: options.Method = DEFAULT_METHOD,
    params: options.Params = None,
    folds: Folds = "5",
    repeats: Repeats = 1,
    candidates: Candidates = None,
    noise: Noise = None,
    tune: Tune = False,
    verified: options.Verified = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    *,
    reading: Reading,
) -> None:
    """Cross-validate a method: train on the candidates, score against the truth."""
    from tagsift.experiments import cross_validation
    from tagsift.experiments.protocol import one_level
    from tagsift.experiments.tuning import declared_grid

    one_level(candidates, noise)  # A mistake shows before a large file is read.
    fixed = dict(map(options.split_param, params or []))
    model = options.build_method(method, params, seed, jobs)
    if "random_state" in model.get_params() and "random_state" not in fixed:
        model.set_params(random_state=None)  # Each repeat gives it a seed.
    grid = declared_grid(model, method, fixed) if tune else {}
    data = options.read_data(file, **reading)
    folding = folds_for(data, folds)
    verdicts = None
    if verified:
        from tagsift.auditing.checks import read_verified

        verdicts = read_verified(verified, data)
    try:
        result = cross_validation.evaluate(
            data,
            model,
            folds=folding,
            candidates=candidates,
            noise=noise,
            repeats=repeats,
            tune=grid,
            verified=verdicts,
            random_state=seed,
        )
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    if not as_json:
        print(result)
        return
    print_json(
        {
            "method": method,
            "folds": len(result.folds) // repeats,
            "repeats": repeats,
            "scored_against": result.scored_against,
            "metrics": result.metrics,
            "cleaning": result.cleaning,
            "seconds": result.seconds,
            "chosen": [
                {name: _as_json(value) for name, value in each.items()} for each in result.chosen
            ],
        }
    )


def _as_json(value: object) -> object:
    return value if isinstance(value, str | int | float | None) else repr(value)
