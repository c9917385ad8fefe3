"""The rows of a command, in memory or on the cluster that ``--scheduler`` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tagsift._errors import InputError
from tagsift.cli._options import read_data
from tagsift.cli._reading import Reading
from tagsift.cli._terminal import tell

if TYPE_CHECKING:
    from tagsift.auditing.source import DataSource


@contextmanager
def open_source(
    file: Path,
    out: Path,
    options: Reading,
    scheduler: str | None,
    jobs: int | None,
    merge: Path | None = None,
) -> Iterator["DataSource"]:
    """Read `file`; or reach the cluster, and settle how its workers will read it."""
    if scheduler is None:
        from tagsift.auditing.source import DataSource

        yield DataSource.in_memory(read_data(file, **options), merge)
        return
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


def check_fits_in_parts(estimator: object, scheduler: str | None) -> None:
    """`estimator` is None if nothing is fitted."""
    from tagsift.methods.sift import Sift

    if scheduler is not None and not (estimator is None or isinstance(estimator, Sift)):
        raise InputError(
            "Other methods need all the rows in memory; only sift learns on a cluster. Leave out "
            "--method or --scheduler."
        )
