"""Reach a Dask cluster, or start one on this machine."""

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING

from joblib import cpu_count

from tagsift._errors import InputError, TagsiftWarning, import_extra

if TYPE_CHECKING:
    from distributed import Client, Worker

_LOOPBACK = "127.0.0.1"


@contextmanager
def connect(
    scheduler: str, jobs: int | None = None, memory_limit: int | str = "auto"
) -> Iterator["Client"]:
    """Yield a ``distributed.Client`` of the scheduler at an address.

    ``"local"`` starts `jobs` worker processes of one thread each (None or -1: one a core). They
    listen on loopback only, and end with the context. By default they share the
    machine's memory equally.
    """
    distributed = import_extra("distributed", "dask", "--scheduler")
    if scheduler != "local":
        with _client_of(scheduler) as client:
            yield client
        return
    with (
        distributed.LocalCluster(
            n_workers=cpu_count() if jobs in (None, -1) else jobs,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host=_LOOPBACK,
            dashboard_address=None,
            # Without a dashboard the scheduler still serves HTTP, by default to every network.
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            preload=[__name__],
            # A task's error reaches the client, which reports it in one line.
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def check_ready(client: "Client") -> None:
    """Tasks travel as the names of this package's functions, so the workers need this release."""
    if not client.nthreads():
        warnings.warn("The cluster has no workers yet. Waiting for one.", TagsiftWarning, 2)
        client.wait_for_workers(1)
    wanted = version("tagsift")
    for worker, found in client.run(version, "tagsift", on_error="return").items():
        if found != wanted:
            raise InputError(f"The Dask worker at {worker} needs tagsift {wanted}. Install it.")


def dask_setup(worker: "Worker") -> None:
    """Dask calls this in each local worker. Ctrl-C is the client's to handle."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _client_of(address: str) -> "Client":
    from distributed import Client

    remedy = "Give the address that `dask scheduler` prints, as tcp://HOST:PORT, or 'local'."
    # Given no address, Dask would quietly start a cluster of its own.
    if not address.rpartition(":")[2].isdecimal():
        raise InputError(f"--scheduler {address!r} is not an address. {remedy}")
    try:
        return Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. {remedy}") from error
