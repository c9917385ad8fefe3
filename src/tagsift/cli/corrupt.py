"""``tagsift corrupt``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tagsift._errors import InputError
from tagsift.cli import _options as options
from tagsift.cli._grids import Candidates, Noise
from tagsift.cli._reading import Reading, reads_data
from tagsift.cli._terminal import print_json, tell


@reads_data(without=("split", "labeller", "annotations"))
def corrupt(
    file: options.DataFile,
    out: Annotated[
        Path, Option("--out", metavar="FILE", help="A .npz, .mat, .csv, .tsv or .parquet file.")
    ],
    candidates: Candidates = None,
    noise: Noise = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    *,
    reading: Reading,
) -> None:
    """Add false tags to clean data, and write both the candidates and the truth."""
    from dataclasses import replace

    from tagsift._files import staged_file
    from tagsift.data.archives import write_bytes
    from tagsift.data.formats.writing import writer_for
    from tagsift.data.noise import add_false_tags
    from tagsift.experiments.protocol import one_level

    if one_level(candidates, noise) is None:
        raise InputError("Say which false tags to add, as in --candidates 3 or --noise flip:0.2.")
    write = writer_for(out)
    data = options.read_data(file, **reading)
    if data.truth is not None:
        tell("False tags are added to the file's true tags. Its own candidates are not used.")
    true_tags = data.candidates if data.truth is None else data.truth
    noisy = add_false_tags(true_tags, candidates, noise=noise, X=data.X, random_state=seed)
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
