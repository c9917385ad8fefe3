"""``tagsift predict``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tagsift._errors import InputError
from tagsift.cli import _options as options
from tagsift.cli._terminal import print_json

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model from train or audit.")]
OutFile = Annotated[
    Path,
    Option("--out", metavar="FILE", help="A .csv, .tsv, .xlsx, .parquet, .json or .jsonl file."),
]
TopK = Annotated[
    int | None, Option("--top-k", metavar="K", min=1, help="Give each row its K likeliest tags.")
]
Threshold = Annotated[
    float | None, Option("--threshold", help="Give each row the tags that score at least this.")
]
Scores = Annotated[bool, Option("--scores", help="Add a column of scores for each tag.")]
MovedEncoder = Annotated[
    str | None,
    Option("--encoder", metavar="NAME|DIR", help="Where the model's encoder is, if it has moved."),
]


def predict(
    model_file: ModelFile,
    file: options.DataFile,
    out: OutFile,
    top_k: TopK = None,
    threshold: Threshold = None,
    scores: Scores = False,
    jobs: options.Jobs = None,
    json: options.Json = False,
    tags: options.Tags = None,
    truth: options.Truth = None,
    id: options.Id = None,
    ignore: options.Ignore = None,
    labels: options.Labels = None,
    encoder: MovedEncoder = None,
) -> None:
    """Tag new rows with a saved model."""
    from tagsift._files import check_output_file, staged_file
    from tagsift.auditing.predictions import check_threshold, prediction_table, write_predictions
    from tagsift.storage import load_model

    n_jobs = options.limit_cores(jobs)
    check_output_file(out, [model_file, file])
    model = load_model(model_file)
    check_threshold(model, threshold)
    if "n_jobs" in model.get_params(deep=False):
        model.set_params(n_jobs=n_jobs)
    if encoder:
        featuriser = getattr(model, "featuriser_", None)
        if featuriser is None or featuriser.encoder is None:
            raise InputError(f"{model_file} was trained without an encoder. Leave --encoder out.")
        model.featuriser_ = featuriser.with_encoder(encoder)
    data = options.read_data(
        file, tags=tags, truth=truth, id=id, ignore=ignore, labels=labels, model=model
    )
    with staged_file(out, data.input_paths) as staged:
        table = prediction_table(model, data, top_k=top_k, threshold=threshold, scores=scores)
        write_predictions(table, staged, model.label_names_)

    counts = table["tags"].map(len)
    per_row, untagged = float(counts.mean()), int((counts == 0).sum())
    if json:
        summary = {"rows": len(table), "tags_per_row": per_row, "rows_without_tags": untagged}
        print_json({**summary, "files": [str(out)]})
    else:
        print(f"Tagged {len(table):,} rows: {per_row:.2f} tags a row, {untagged:,} rows with none.")
        print(f"Wrote {out}.")
