"""``tagsift predict``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tagsift.cli import _options as options
from tagsift.cli._folders import on_cluster
from tagsift.cli._reading import Reading, reads_data
from tagsift.cli._terminal import print_json

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model from train or audit.")]
OutFile = Annotated[
    Path,
    Option(
        "--out",
        metavar="FILE",
        help="A .csv, .tsv, .xlsx, .parquet, .json or .jsonl file. With --scheduler, a folder.",
    ),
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


@reads_data(without=("text", "image", "split", "annotations"))
def predict(
    model_file: ModelFile,
    file: options.DataFile,
    out: OutFile,
    top_k: TopK = None,
    threshold: Threshold = None,
    scores: Scores = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    encoder: MovedEncoder = None,
    *,
    reading: Reading,
) -> None:
    """Tag new rows with a saved model."""
    from tagsift._files import check_output_file, staged_file
    from tagsift.auditing.tagging import predictions
    from tagsift.data.folders.listing import refuse_writing_inside
    from tagsift.storage import load_model

    n_jobs = options.limit_cores(jobs)
    refuse_writing_inside(out, file)
    if scheduler is None:
        check_output_file(out, [model_file, file])
    model = load_model(model_file)
    predictions.check_threshold(model, threshold)
    if "n_jobs" in model.get_params(deep=False):
        # On a cluster, the workers are the threads.
        model.set_params(n_jobs=n_jobs if scheduler is None else None)
    options.move_encoder(model, encoder)
    reading["model"] = model
    choice: dict[str, Any] = {"top_k": top_k, "threshold": threshold, "scores": scores}
    if scheduler is None:
        data = options.read_data(file, **reading)
        with staged_file(out, data.input_paths) as staged:
            table = predictions.prediction_table(model, data, **choice)
            predictions.write_predictions(table, staged, model.label_names_)
        counts = predictions.count_tags(table)
    else:
        with on_cluster(file, out, scheduler, jobs, **reading) as parts:
            counts = predictions.predict_folder(parts, model, out, [model_file], **choice)

    n_rows, n_tags, untagged = counts.tolist()
    per_row = n_tags / n_rows
    if json:
        summary = {"rows": n_rows, "tags_per_row": per_row, "rows_without_tags": untagged}
        print_json({**summary, "files": [str(out)]})
    else:
        print(f"Tagged {n_rows:,} rows: {per_row:.2f} tags a row, {untagged:,} rows with none.")
        print(f"Wrote {out}.")
