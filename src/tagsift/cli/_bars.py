"""Progress bars on a terminal."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tagsift._progress import Step

if TYPE_CHECKING:
    from rich.progress import Progress


class Bars:
    """A bar for each loop under way. Bars vanish when their work is done."""

    def __init__(self) -> None:
        self._progress: Progress | None = None

    def __call__(
        self, steps: Iterable[Step], description: str, total: int | None
    ) -> Iterator[Step]:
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
                self.close()

    def close(self) -> None:
        """Give the cursor back. A loop that an error cut short has not done so."""
        if self._progress is not None and self._progress.live.is_started:
            self._progress.stop()
