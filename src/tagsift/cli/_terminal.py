"""Results go to stdout; progress, notes, warnings and errors go to stderr."""

import errno
import json
import math
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from tagsift._errors import InputError, MissingExtraError
from tagsift._progress import showing_progress
from tagsift._signals import handling_stops
from tagsift.cli._bars import Bars

_REMEDIES: dict[int | None, str] = {
    errno.ENOSPC: "Free some space, or write elsewhere.",
    errno.EROFS: "Choose another --out.",
    errno.EACCES: "Check its permissions, and that no other program has it open.",
}


def tell(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


def print_json(result: Any) -> None:
    """Print strict JSON: a number that is not finite becomes null."""
    print(json.dumps(_finite(result), indent=2))


@contextmanager
def plain_failures() -> Iterator[None]:
    """Show progress and one-line warnings, and end any foreseen failure with one message."""
    _prepare_streams()
    try:
        with (
            warnings.catch_warnings(),
            _stops_as_interrupts(),
            closing(Bars()) as bars,
            showing_progress(bars if sys.stderr.isatty() else None),
        ):
            warnings.showwarning = _WarningLines()
            try:
                yield
            finally:
                sys.stdout.flush()
    except (InputError, MissingExtraError) as error:
        _end(2, f"Error: {error}")
    except OSError as error:
        if _is_closed_pipe(error):
            _end(1)
        _end(2, f"Error: {_describe(error)}")
    except MemoryError:
        remedy = "Try the default method, or a folder of Parquet files with Dask."
        _end(2, f"Error: Out of memory. {remedy}")
    except (KeyboardInterrupt, SystemExit) as stop:
        # Typer turns Ctrl-C into exit status 130.
        if isinstance(stop, SystemExit) and stop.code != 130:
            _end(stop.code)
        _end(130, "Interrupted. No output is left half-written.")


@contextmanager
def _stops_as_interrupts() -> Iterator[None]:
    """Any request to stop unwinds like Ctrl-C, so that unfinished outputs are removed."""
    requested, report_ignored = threading.Event(), sys.unraisablehook

    def interrupt(*_: Any) -> NoReturn:
        requested.set()
        raise KeyboardInterrupt

    def repeat_if_lost(ignored: Any) -> None:
        # Python drops an exception that is raised in a callback, as while Numba compiles.
        if not isinstance(ignored.exc_value, KeyboardInterrupt):
            return report_ignored(ignored)
        again = threading.Timer(0.05, signal.raise_signal, [signal.SIGTERM])
        again.daemon = True
        return again.start()

    sys.unraisablehook = repeat_if_lost
    try:
        with handling_stops(interrupt):
            yield
    except Exception:
        # Compiled code passes an interrupt on as some other error.
        if requested.is_set():
            raise KeyboardInterrupt from None
        raise
    finally:
        sys.unraisablehook = report_ignored


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def _is_closed_pipe(error: OSError) -> bool:
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or on_windows


def _describe(error: OSError) -> str:
    if not error.strerror:
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror}. {_REMEDIES.get(error.errno, '')}".rstrip()


def _end(status: str | int | None, message: str | None = None) -> NoReturn:
    if status:
        # Writers that were cut short, such as openpyxl's, fail again as they are collected.
        sys.unraisablehook = lambda _: None
    with suppress(OSError):
        if message:
            tell(message)
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        try:
            stream.flush()
        except OSError:
            # Python flushes again on exit, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise SystemExit(status) from None


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class _WarningLines:
    """Show each distinct warning once, without its place in the code."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def __call__(self, message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in self._shown:
            self._shown.add(str(message))
            tell(f"Warning: {message}")
