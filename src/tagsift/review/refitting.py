"""The judge refits in a thread of its own, so that no card waits for it."""

import threading
import traceback
from collections.abc import Callable

from tagsift.review.assessment import Assessment


class Refitter:
    """`assessment` is replaced whole."""

    def __init__(self, refit: Callable[[], Assessment]) -> None:
        self._refit, self.assessment = refit, refit()
        self.fault: str | None = None
        self._changed = threading.Condition()
        self._wanted = self._done = self.assessment.version
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="refit", daemon=True)
        self._thread.start()

    def ask(self, version: int) -> None:
        """Versions that come during a refit are met by one more."""
        with self._changed:
            self._wanted = max(self._wanted, version)
            self._changed.notify_all()

    def after(self, version: int) -> Assessment:
        """Wait for an assessment that knows this version of the answers."""
        with self._changed:
            version = min(version, self._wanted)
            self._changed.wait_for(lambda: self._done >= version or self._is_closed)
            return self.assessment

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._done < self._wanted or self._is_closed)
                if self._is_closed:
                    return
                wanted = self._wanted
            try:
                self.assessment, self.fault = self._refit(), None
            except Exception as error:
                traceback.print_exc()
                self.fault = f"The judge could not refit ({error}). Your answers are saved."
            with self._changed:
                self._done = max(wanted, self.assessment.version)
                self._changed.notify_all()
