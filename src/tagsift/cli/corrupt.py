"""``tagsift corrupt``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tagsift.cli import _options as options
from tagsift.cli._terminal import print_json, tell


def corrupt(
    file: options.DataFile,
    candidates: Annotated[
        int, Option("--candidates", metavar="K", min=1, help="Add false tags until a row has K.")
    ],
    out: Annotated[
        Path, Option("--out", metavar="FILE", help="A .npz, .mat, .csv, .tsv or .parquet file.")
    ],
    seed: options.Seed = 0,
    tags: options.Tags = None,
    truth: options.Truth = None,
    id: options.Id = None,
    text: options.Text = None,
    ignore: options.Ignore = None,
    labels: options.Labels = None,
    encoder: options.Encoder = None,
    json: options.Json = False,
) -> None:
    """Add random false tags to clean data, and write both the candidates and the truth."""
    from dataclasses import replace

    from tagsift._files import staged_file
    from tagsift.data.archives import write_bytes
    from tagsift.data.formats.writing import writer_for
    from tagsift.data.noise import add_false_tags

    write = writer_for(out)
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
    if data.truth is not None:
        tell("False tags are added to the file's true tags. Its own candidates are not used.")
    true_tags = data.candidates if data.truth is None else data.truth
    noisy = add_false_tags(true_tags, candidates, random_state=seed)
    content = write(replace(data, candidates=noisy, truth=true_tags))
    with staged_file(out, data.input_paths) as staged:
        write_bytes(staged, content)

    n_rows, n_true, n_all = noisy.shape[0], int(true_tags.sum()), int(noisy.sum())
    if json:
        per_row = {"candidates_per_row": n_all / n_rows, "truth_per_row": n_true / n_rows}
        print_json({"rows": n_rows, "false_tags": n_all - n_true, **per_row, "files": [str(out)]})
    else:
        print(
            f"Wrote {out}: {n_rows:,} rows, with {n_all - n_true:,} false tags added. "
            f"A row has {n_all / n_rows:.3f} candidates, of which {n_true / n_rows:.3f} are true."
        )
