"""What a request must be to reach the review: ours, with the key, and of a bounded size."""

import ipaddress
import secrets
import socket
from collections.abc import Collection

import psutil
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MOST_BYTES = 100_000
_MOST_BYTES_AT = {"/api/bulk": 10_000_000, "/api/import": 50_000_000}
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"strict-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def own_names(host: str, address: str) -> set[str]:
    """The names under which a server at `address`, given as `host`, may be asked for."""
    names = {"localhost", "127.0.0.1", "::1", host, address}
    if not ipaddress.ip_address(address).is_loopback:
        names |= {socket.gethostname(), f"{socket.gethostname()}.local"}
    if ipaddress.ip_address(address).is_unspecified:
        interfaces = psutil.net_if_addrs().values()
        families = (socket.AF_INET, socket.AF_INET6)
        names |= {each.address for all in interfaces for each in all if each.family in families}
    return {f"[{name}]" if ":" in name else name.lower() for name in names}


class Guard:
    """ASGI middleware. Another site cannot learn the key, nor lend its own name to this server."""

    def __init__(self, app: ASGIApp, key: str, names: Collection[str]) -> None:
        self._app, self._key, self._names = app, key, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self._app
        if refusal := self._refusal(Request(scope)):
            app = PlainTextResponse(refusal[1], refusal[0])
        # Nothing further in can log or trace a key that it never sees.
        query = [part for part in scope["query_string"].split(b"&") if not part.startswith(b"key=")]
        scope["query_string"] = b"&".join(query)
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        # The port may be any, as at the near end of a tunnel.
        if (name if port.isdecimal() else host) not in self._names:
            return 403, "This is not the server's name. To serve under another, use --host."
        if headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            return 403, "Requests from another site are refused."
        if not secrets.compare_digest(
            request.query_params.get("key", "").encode(), self._key.encode()
        ):
            return 403, (
                "This address is out of date, or lacks the review's key. Each start of tagsift "
                "review prints a new address: open that. Saved answers are kept."
            )
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        most = _MOST_BYTES_AT.get(request.scope["path"], _MOST_BYTES)
        if int(headers.get("content-length", 0)) > most:
            return 413, f"The request is larger than {most:,} bytes."
        return None
