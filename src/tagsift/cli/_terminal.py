"""Results go to stdout; progress, notes, warnings and errors go to stderr."""

import json
import math
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from tagsift._errors import InputError, MissingExtraError
from tagsift._progress import showing_progress


def tell(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


def print_json(result: Any) -> None:
    """Print strict JSON: a number that is not finite becomes null."""
    print(json.dumps(_finite(result), indent=2))


@contextmanager
def plain_failures() -> Iterator[None]:
    """Show progress and one-line warnings, and end any foreseen failure with one message."""
    _prepare_process()
    try:
        with warnings.catch_warnings(), showing_progress(_Bars() if sys.stderr.isatty() else None):
            warnings.showwarning = _WarningLines()
            try:
                yield
            finally:
                sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes stdout again on exit, which would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except (InputError, MissingExtraError) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _fail("Out of memory. Try the default method, or a folder of Parquet files with Dask.")
    except (KeyboardInterrupt, SystemExit) as stop:
        # Typer turns Ctrl-C into exit status 130.
        if isinstance(stop, SystemExit) and stop.code != 130:
            raise
        tell("Interrupted. Earlier outputs are unchanged.")
        raise SystemExit(130) from None


def _prepare_process() -> None:
    if threading.current_thread() is threading.main_thread():
        # A polite kill unwinds like Ctrl-C, so that unfinished outputs are removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def _fail(message: str) -> NoReturn:
    tell(f"Error: {message}")
    raise SystemExit(2)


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


class _Bars:
    """A bar for each loop under way. Bars vanish when their work is done."""

    def __init__(self) -> None:
        self._progress: Any = None

    def __call__(self, steps: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        if self._progress is None:
            console = Console(stderr=True)
            self._progress = Progress(console=console, transient=True, redirect_stdout=False)
        task = self._progress.add_task(escape(description), total=total)
        self._progress.start()
        try:
            for step in steps:
                yield step
                self._progress.advance(task)
        finally:
            self._progress.remove_task(task)
            if not self._progress.tasks:
                self._progress.stop()
