"""``tagsift train``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tagsift._errors import InputError
from tagsift.cli import _options as options
from tagsift.cli._auditing import Merge
from tagsift.cli._folders import check_fits_in_parts, open_source
from tagsift.cli._reading import Reading, reads_data
from tagsift.cli._terminal import print_json
from tagsift.methods.registry import DEFAULT_METHOD

Test = Annotated[
    Path | None, Option("--test", metavar="FILE", help="Held-out rows to score the model on.")
]
Thresholds = Annotated[
    bool, Option("--thresholds", help="Choose each tag's threshold for the best F1.")
]


@reads_data()
def train(
    file: options.DataFile,
    out: Annotated[Path, Option("--out", metavar="MODEL", help="The model file to write.")],
    verified: options.Verified = None,
    wrong_share: options.WrongShare = None,
    max_true: options.MaxTrue = None,
    merge: Merge = None,
    test: Test = None,
    thresholds: Thresholds = False,
    method: options.Method = DEFAULT_METHOD,
    param: options.Params = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    *,
    reading: Reading,
) -> None:
    """Learn from rows with noisy tags, and save a model that tags new ones."""
    from tagsift._files import check_output_file
    from tagsift.auditing.settings import Scorer, Settings
    from tagsift.auditing.tagging.training import train_on
    from tagsift.judge import Knowledge
    from tagsift.storage import check_storable, save_model

    knowledge = {"wrong_share": wrong_share, "max_true": max_true}
    stated = [f"{name}={value}" for name, value in knowledge.items() if value is not None]
    estimator = options.build_method(method, [*(param or []), *stated], seed, jobs)
    check_storable(estimator)
    check_fits_in_parts(estimator, scheduler)
    if scheduler is not None and reading["split"]:
        raise InputError("--split needs all the rows in memory. With --scheduler, use --test.")
    check_output_file(out, [file, *(verified or []), *filter(None, [test])])
    if test is not None and not test.exists():
        raise InputError(f"{test}: there is no such file. Check its name and folder.")
    if test is not None and reading["features"]:
        raise InputError("--features has no vectors for --test. Use one file, with --split.")
    scorer = Scorer.choose(estimator, None, None, Knowledge(), seed)
    settings = Settings(scorer, verified or [], seed=seed, thresholds=thresholds)
    with open_source(file, out, reading, scheduler, jobs, merge) as source:
        # Reading may find further inputs, such as the XML beside an ARFF file.
        check_output_file(out, source.input_paths)
        result = train_on(source, settings, test, reading)
    model, quality, n_rows = result.model, result.quality, result.n_rows
    save_model(model, out)

    n_features, n_labels = model.n_features_in_, len(model.label_names_)
    if json:
        sizes = {"rows": n_rows, "features": n_features, "labels": n_labels}
        print_json({"method": method, **sizes, "quality": quality, "files": [str(out)]})
        return
    print(f"Trained {method} on {n_rows:,} rows, {n_features:,} features and {n_labels:,} tags.")
    if quality is not None:
        print(f"\n{quality}\n")
    print(f"Wrote {out}.")
