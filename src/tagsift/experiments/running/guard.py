"""A small process that ends a worker when the run that started it is gone.

A thread in the worker would not do: compiled code can hold Python's lock for hours.
"""

import signal
import sys
from contextlib import suppress

import psutil


def kill_tree(process: psutil.Process) -> None:
    """End a process and all that it started."""
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int(sys.argv[1]))
        # The run holds the other end of this pipe, which closes however the run ends.
        sys.stdin.buffer.read()
        kill_tree(worker)
