"""Outputs appear whole or not at all, and never replace an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tagsift._errors import InputError
from tagsift._signals import uninterrupted

# A stage is a hidden folder beside the outputs, with the new entries and the ones they replace.
_STAGE_PREFIX, _NEW, _OLD = ".tagsift-partial-", "new", "old"


@contextmanager
def staged_folder(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder to write in; on success its entries move into `folder` together.

    Only a kill that cannot be caught, between two renames, leaves whole files of two runs.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a folder is needed. Choose another --out.")
    with _naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_stages(folder)
        stage = Path(tempfile.mkdtemp(prefix=f"{_STAGE_PREFIX}{os.getpid()}-", dir=folder))
        try:
            (stage / _NEW).mkdir()
            yield stage / _NEW
            _publish(stage, list(inputs))
        finally:
            _remove_stage(stage)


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


def _publish(stage: Path, inputs: list[Path]) -> None:
    new, old, folder = stage / _NEW, stage / _OLD, stage.parent
    names = sorted(entry.name for entry in new.iterdir())
    for name in names:
        target = folder / name
        refuse_overwriting(target, inputs)
        if target.exists() and target.is_dir() != (new / name).is_dir():
            raise InputError(f"{target} is in the way. Move it, or choose another --out.")
    # A full disk may only show when the data is flushed, so flush before anything is replaced.
    for file in filter(Path.is_file, new.rglob("*")):
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
    old.mkdir()
    for name in names:
        if (folder / name).is_file():
            _link_or_copy(folder / name, old / name)
            # A file that its owner made private stays private.
            with suppress(OSError):
                shutil.copymode(folder / name, new / name)
    with uninterrupted():
        _move_all_or_none(names, stage)


def _link_or_copy(source: Path, copy: Path) -> None:
    try:
        copy.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, copy)


def _move_all_or_none(names: list[str], stage: Path) -> None:
    """A move can fail on its own: Windows refuses to replace a file that a spreadsheet has open."""
    new, old, folder = stage / _NEW, stage / _OLD, stage.parent
    for count, name in enumerate(names):
        try:
            if (folder / name).is_dir():
                (folder / name).rename(old / name)
            (new / name).replace(folder / name)
        except OSError as error:
            for moved in names[:count]:
                (folder / moved).rename(new / moved)
            raise OSError(error.errno, error.strerror, str(folder / name)) from error


def _remove_stage(stage: Path) -> None:
    """First put back each earlier entry whose successor never took its place."""
    with uninterrupted(), suppress(OSError):
        for earlier in list((stage / _OLD).glob("*")):
            target = stage.parent / earlier.name
            if (stage / _NEW / earlier.name).exists() and not target.exists():
                earlier.rename(target)
        shutil.rmtree(stage, ignore_errors=True)


def _remove_abandoned_stages(folder: Path) -> None:
    """A process that was killed outright could not remove its own."""
    for stage in folder.glob(f"{_STAGE_PREFIX}*"):
        owner = stage.name.removeprefix(_STAGE_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            _remove_stage(stage)


@contextmanager
def _naming(folder: Path) -> Iterator[None]:
    """Report a failed write against the user's folder, not the hidden one."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or _STAGE_PREFIX in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), str(folder)) from error
        raise
