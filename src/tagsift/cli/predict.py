"""``tagsift predict``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tagsift.cli import _options as options
from tagsift.cli._folders import open_source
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
    from tagsift._files import check_output_file, refuse_overwriting
    from tagsift.auditing.tagging.predictions import Choice, predict_file, predict_folder
    from tagsift.data.folders.listing import refuse_writing_inside
    from tagsift.storage import load_model

    n_jobs, in_memory = options.limit_cores(jobs), scheduler is None
    refuse_writing_inside(out, file)
    (check_output_file if in_memory else refuse_overwriting)(out, [model_file, file])
    model, choice = load_model(model_file), Choice(top_k, threshold, scores)
    choice.check(model)
    if "n_jobs" in model.get_params(deep=False):
        model.set_params(n_jobs=n_jobs if in_memory else None)  # Workers are the threads.
    options.move_encoder(model, encoder)
    with open_source(file, out, reading | {"model": model}, scheduler, jobs) as source:
        tally = (predict_file if in_memory else predict_folder)(source, model, choice, out)

    per_row = tally.tags / tally.rows
    if json:
        counts = {"rows_without_tags": tally.untagged, "rows_unreadable": tally.blank}
        print_json({"rows": tally.rows, "tags_per_row": per_row, **counts, "files": [str(out)]})
        return
    untagged = f"{tally.untagged:,} rows with none"
    print(f"Tagged {tally.rows:,} rows: {per_row:.2f} tags a row, {untagged}.")
    if tally.blank:
        print(f"Of those, {tally.blank:,} had nothing to go on, such as an empty text.")
    print(f"Wrote {out}.")
