"""What ``--scheduler`` means to the commands that read one data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagsift._errors import InputError
from tagsift.cli._terminal import tell

if TYPE_CHECKING:
    from tagsift.auditing.in_parts import OpenFolder


@contextmanager
def on_cluster(
    file: Path, out: Path, scheduler: str, jobs: int | None, **options: Any
) -> Iterator["OpenFolder"]:
    """Reach the cluster and settle how `file` is read. `options` are those of `load`."""
    from tagsift._cluster import check_ready, connect
    from tagsift.data.folders.listing import list_folder, refuse_writing_inside
    from tagsift.data.loading import read_options

    reading = read_options(**options)
    refuse_writing_inside(out, file)
    folder = list_folder(file, reading.ignore)
    with connect(scheduler, jobs) as client:
        from tagsift._blocks import explaining_failures
        from tagsift.auditing.in_parts import OpenFolder

        with explaining_failures():
            check_ready(client)
            source = OpenFolder.of(folder, reading)
            for note in source.heading.notes:
                tell(note)
            yield source


def check_fits_in_parts(estimator: Any, method: str) -> None:
    from tagsift.methods.sift import Sift

    if not isinstance(estimator, Sift):
        raise InputError(
            f"--method {method} needs all the rows in memory; only sift learns on a cluster. "
            "Leave out --method or --scheduler."
        )
