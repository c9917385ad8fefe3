"""``tagsift train``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tagsift.cli import _options as options
from tagsift.cli._folders import check_fits_in_parts, on_cluster
from tagsift.cli._terminal import print_json
from tagsift.methods.registry import DEFAULT_METHOD


def train(
    file: options.DataFile,
    out: Annotated[Path, Option("--out", metavar="MODEL", help="The model file to write.")],
    verified: options.Verified = None,
    method: options.Method = DEFAULT_METHOD,
    param: options.Params = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    tags: options.Tags = None,
    truth: options.Truth = None,
    id: options.Id = None,
    text: options.Text = None,
    ignore: options.Ignore = None,
    labels: options.Labels = None,
    encoder: options.Encoder = None,
) -> None:
    """Learn from over-tagged rows, and save a model that tags new ones."""
    from tagsift._files import check_output_file
    from tagsift.auditing.checks import read_verified
    from tagsift.methods.fitting import fit_dataset
    from tagsift.storage import check_storable, save_model

    model = options.build_method(method, param, seed, jobs)
    check_storable(model)
    check_output_file(out, [file, *(verified or [])])
    reading: dict[str, Any] = {"tags": tags, "truth": truth, "id": id, "text": text}
    reading |= {"ignore": ignore, "labels": labels, "encoder": encoder}
    # Reading may find further inputs, such as the XML beside an ARFF file.
    if scheduler is None:
        data = options.read_data(file, **reading)
        check_output_file(out, data.input_paths)
        fit_dataset(model, data, read_verified(verified, data) if verified else None)
        n_rows = data.X.shape[0]
    else:
        check_fits_in_parts(model, method)
        with on_cluster(file, out, scheduler, jobs, **reading) as source:
            check_output_file(out, source.input_paths)
            source.fit(model, source.read_verified(verified or []))
        data, n_rows = source.heading, source.folder.n_rows
    save_model(model, out)

    n_features, n_labels = data.X.shape[1], len(data.label_names)
    if json:
        sizes = {"rows": n_rows, "features": n_features, "labels": n_labels}
        print_json({"method": method, **sizes, "files": [str(out)]})
    else:
        print(
            f"Trained {method} on {n_rows:,} rows, {n_features:,} features and {n_labels:,} tags."
        )
        print(f"Wrote {out}.")
