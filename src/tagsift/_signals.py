"""Ctrl-C, a polite kill and a closed terminal: the requests to stop that a process can catch."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

# Windows has no SIGHUP.
_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def handling_stops(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Send requests to stop to `handler`. One that is ignored, as under nohup, stays ignored."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for stop in _STOPS:
                if signal.getsignal(stop) not in (signal.SIG_IGN, None):
                    restore.callback(signal.signal, stop, signal.signal(stop, handler))
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold a request to stop until the enclosed steps, which must be quick, are done."""
    held: list[int] = []
    try:
        with handling_stops(lambda stop, _: held.append(stop)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])
