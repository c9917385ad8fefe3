"""``tagsift evaluate``: cross-validate one method."""

from typing import Annotated

from typer import Option

from tagsift._errors import InputError
from tagsift.cli import _options as options
from tagsift.cli._terminal import print_json
from tagsift.methods.registry import DEFAULT_METHOD

Candidates = Annotated[
    int | None,
    Option("--candidates", metavar="K", help="First add false tags until each row has K."),
]


def evaluate(
    file: options.DataFile,
    method: options.Method = DEFAULT_METHOD,
    params: options.Params = None,
    folds: options.Folds = 5,
    candidates: Candidates = None,
    verified: options.Verified = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    tags: options.Tags = None,
    truth: options.Truth = None,
    id: options.Id = None,
    text: options.Text = None,
    ignore: options.Ignore = None,
    labels: options.Labels = None,
    encoder: options.Encoder = None,
) -> None:
    """Cross-validate a method: train on the candidates, score against the truth."""
    from tagsift.experiments import cross_validation

    model = options.build_method(method, params, seed, jobs)
    data = options.read_data(
        file,
        tags=tags,
        truth=truth,
        id=id,
        text=text,
        ignore=ignore,
        labels=labels,
        encoder=encoder,
    )
    verdicts = None
    if verified:
        from tagsift.auditing.checks import read_verified

        verdicts = read_verified(verified, data)
    try:
        result = cross_validation.evaluate(
            data, model, folds=folds, candidates=candidates, verified=verdicts, random_state=seed
        )
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    if not as_json:
        print(result)
        return
    print_json(
        {
            "method": method,
            "folds": folds,
            "scored_against": result.scored_against,
            "metrics": result.metrics,
            "cleaning": result.cleaning,
            "seconds": result.seconds,
        }
    )
