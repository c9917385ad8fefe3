"""Long loops report their progress here. Nothing shows unless a display is installed."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

Step = TypeVar("Step")


class Display(Protocol):
    """Yields the steps, and shows how many of `total` are done."""

    def __call__(
        self, steps: Iterable[Step], description: str, total: int | None
    ) -> Iterable[Step]: ...


_display: ContextVar[Display | None] = ContextVar("progress_display", default=None)


def track(steps: Iterable[Step], description: str, total: int | None = None) -> Iterable[Step]:
    """Yield `steps`, counting them on the display if there is one."""
    display = _display.get()
    if display is None:
        return steps
    if total is None and isinstance(steps, Sized):
        total = len(steps)
    return display(steps, description, total)


@contextmanager
def showing_progress(display: Display | None) -> Iterator[None]:
    """Send the progress of the enclosed work to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
