"""Outputs appear whole or not at all, and never replace an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from tagsift._errors import InputError

_STAGE_PREFIX = ".tagsift-partial-"


@contextmanager
def staged_folder(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder to write in; on success its entries move into `folder` together."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a folder is needed. Choose another --out.")
    with _naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_stages(folder)
        stage = Path(tempfile.mkdtemp(prefix=f"{_STAGE_PREFIX}{os.getpid()}-", dir=folder))
        try:
            written = stage / "new"
            written.mkdir()
            yield written
            _publish(written, folder, list(inputs))
        finally:
            shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def staged_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a path with the same name as `path`; on success the file there replaces `path`."""
    inputs = list(inputs)
    check_output_file(path, inputs)
    with staged_folder(path.parent, inputs) as stage:
        yield stage / path.name


def check_output_file(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output file that is a folder, a device or one of the inputs."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Give --out the name of a file.")
    refuse_overwriting(path, inputs)


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    """Raise if writing `output` would replace an input, under any of its names."""
    if not output.exists():
        return
    for source in filter(Path.exists, inputs):
        if output.samefile(source) or output.resolve() in source.resolve().parents:
            raise InputError(f"Writing {output} would replace an input. Choose another --out.")


def _publish(written: Path, folder: Path, inputs: list[Path]) -> None:
    entries = sorted(written.iterdir())
    for entry in entries:
        target = folder / entry.name
        refuse_overwriting(target, inputs)
        if target.exists() and target.is_dir() != entry.is_dir():
            raise InputError(f"{target} is in the way. Move it, or choose another --out.")
    # A full disk may only show when the data is flushed, so flush before anything is replaced.
    for file in filter(Path.is_file, written.rglob("*")):
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
    for entry in entries:
        target = folder / entry.name
        if target.is_dir():
            target.rename(written.parent / f"old-{entry.name}")
        entry.replace(target)


def _remove_abandoned_stages(folder: Path) -> None:
    """A process that was killed outright could not remove its own."""
    for stage in folder.glob(f"{_STAGE_PREFIX}*"):
        owner = stage.name.removeprefix(_STAGE_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def _naming(folder: Path) -> Iterator[None]:
    """Report a failed write against the user's folder, not the hidden one."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or _STAGE_PREFIX in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), str(folder)) from error
        raise
