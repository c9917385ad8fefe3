"""What ``--scheduler`` means to the commands that read one data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tagsift._errors import InputError
from tagsift.cli._terminal import tell

if TYPE_CHECKING:
    from tagsift.auditing.folder_source import FolderOnDask


@contextmanager
def on_cluster(
    file: Path,
    out: Path,
    scheduler: str,
    jobs: int | None,
    merge: Path | None = None,
    **options: object,
) -> Iterator["FolderOnDask"]:
    """Reach the cluster and settle how `file` is read. `options` are those of `load`."""
    from tagsift._cluster import check_ready, connect
    from tagsift.data.folders.listing import list_folder, refuse_writing_inside
    from tagsift.data.loading import read_options

    reading = read_options(**options)
    refuse_writing_inside(out, file)
    folder = list_folder(file, reading.ignore)
    with connect(scheduler, jobs) as client:
        from tagsift._blocks import explaining_failures
        from tagsift.auditing.folder_source import FolderOnDask

        with explaining_failures():
            check_ready(client)
            source = FolderOnDask.open(folder, reading, merge)
            for note in source.schema.notes:
                tell(note)
            yield source


def check_fits_in_parts(estimator: object) -> None:
    """`estimator` is None if nothing is fitted."""
    from tagsift.methods.sift import Sift

    if not (estimator is None or isinstance(estimator, Sift)):
        raise InputError(
            "Other methods need all the rows in memory; only sift learns on a cluster. Leave out "
            "--method or --scheduler."
        )
