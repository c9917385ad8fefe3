"""Claiming the folder and the port, and serving until the user stops it."""

import ipaddress
import secrets
import socket
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import uvicorn

from tagsift._errors import InputError, TagsiftWarning
from tagsift._files import staged_folder
from tagsift.review.guards import Guard, own_names
from tagsift.review.routes import make_app
from tagsift.review.session import Session

_LOCK = ".review.lock"


@contextmanager
def sole_use_of(folder: Path) -> Iterator[None]:
    """Refuse a second server. The system frees the lock, however this process ends."""
    with staged_folder(folder):
        pass
    with closing(sqlite3.connect(folder / _LOCK, timeout=0)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise InputError(f"{folder / _LOCK}: {error}. Choose another --out.") from None
            raise InputError(
                f"Another tagsift review is using {folder}. Open the address that it printed, "
                "stop it, or choose another --out."
            ) from None
        yield


class Server:
    """Takes its port at once, so that a port in use is known before the slow start."""

    def __init__(self, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, TypeError) as error:
            reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
            raise InputError(
                f"Cannot serve on {host}, port {port}: {reason}. Choose another --host or --port; "
                "--port 0 picks a free one."
            ) from None
        # Otherwise a small response waits some 40 ms for the last one to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._running: uvicorn.Server | None = None
        self._is_stopped = False
        address, port = self._socket.getsockname()[:2]
        self._key, self._names = secrets.token_urlsafe(24), own_names(host, address)
        bound = ipaddress.ip_address(address)
        name = (
            socket.gethostname() if bound.is_unspecified else f"[{host}]" if ":" in host else host
        )
        self.address = f"http://{name}:{port}/?key={self._key}"
        if not bound.is_loopback:
            warnings.warn(
                f"--host {host} serves plain HTTP: anyone on the network can read the key, the "
                "data and the answers as they pass. Prefer an SSH tunnel.",
                TagsiftWarning,
                stacklevel=2,
            )

    def close(self) -> None:
        self._socket.close()

    def run(self, session: Session) -> None:
        config = uvicorn.Config(
            Guard(make_app(session), self._key, self._names),
            ws="none",
            lifespan="off",
            # The address of every request holds the key.
            access_log=False,
            log_level="error",
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._running = uvicorn.Server(config)
        self._running.should_exit = self._is_stopped
        self._running.run([self._socket])

    def stop(self) -> None:
        """From another thread. In the main one, a signal stops it."""
        self._is_stopped = True
        if self._running:
            self._running.should_exit = True
