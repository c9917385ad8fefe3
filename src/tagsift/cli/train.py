"""``tagsift train``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tagsift.cli import _options as options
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
    from tagsift.auditing.verdicts import read_verified
    from tagsift.methods.fitting import fit_dataset
    from tagsift.storage import check_storable, save_model

    model = options.build_method(method, param, seed, jobs)
    check_storable(model)
    check_output_file(out, [file, *(verified or [])])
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
    # Reading may have found further inputs, such as the XML beside an ARFF file.
    check_output_file(out, data.input_paths)
    fit_dataset(model, data, read_verified(verified, data) if verified else None)
    save_model(model, out)

    (n_rows, n_features), n_labels = data.X.shape, len(data.label_names)
    if json:
        sizes = {"rows": n_rows, "features": n_features, "labels": n_labels}
        print_json({"method": method, **sizes, "files": [str(out)]})
    else:
        print(
            f"Trained {method} on {n_rows:,} rows, {n_features:,} features and {n_labels:,} tags."
        )
        print(f"Wrote {out}.")
