"""A small process that ends a worker when the run that started it is gone.

A thread in the worker would not do: compiled code can hold Python's lock for hours.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def set_up_worker(run_pid: int) -> None:
    """The first thing that a worker does. This module is light, so that it comes at once."""
    # Ctrl-C is the run's to handle. The guard inherits this.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever an estimator prints must stay out of the results on stdout.
    os.dup2(2, 1)
    command = [sys.executable, "-P", __file__, str(os.getpid()), str(run_pid)]
    subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _guard(worker: psutil.Process, run_pid: int) -> None:
    while getattr(worker.parent(), "pid", None) == run_pid:
        time.sleep(0.2)
    for member in [*worker.children(recursive=True), worker]:
        with suppress(psutil.NoSuchProcess):
            if member.pid != os.getpid():
                member.kill()


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        _guard(psutil.Process(int(sys.argv[1])), int(sys.argv[2]))
