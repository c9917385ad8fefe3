"""``tagsift review``"""

from contextlib import closing, suppress
from typing import Annotated

from typer import Option

from tagsift.cli import _options as options
from tagsift.cli._auditing import Auditing, audits
from tagsift.cli._terminal import tell

Port = Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 picks a free one.")]
Host = Annotated[str, Option("--host", metavar="H", help="The address to serve on, for a team.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the address.")]


@audits()
def review(
    file: options.DataFile,
    out: options.OutFolder,
    port: Port = 0,
    host: Host = "127.0.0.1",
    no_browser: NoBrowser = False,
    *,
    auditing: Auditing,
) -> None:
    """Check rows in your browser, with a judge that learns from every answer."""
    import sys
    import webbrowser
    from threading import Thread

    from tagsift.auditing.checks.review_store import STORE
    from tagsift.auditing.wording import plural
    from tagsift.review.server import Server, sole_use_of
    from tagsift.review.session import open_review

    with sole_use_of(out), closing(Server(host, port)) as server:
        with open_review(auditing.read(file), auditing.settings, out) as session:
            print(server.address, flush=True)
            tell(f"Open that address. Every answer is saved in {out / STORE}. Ctrl-C stops.")
            if n_unplaced := len(session.store.content.unplaced):
                tell(f"The data no longer fits {plural(n_unplaced, 'earlier answer')}: see Finish.")
            if not no_browser:
                # Some browsers do not return until they are closed.
                Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
            # A request would otherwise wait up to 5 ms for a refit, each time that it pauses.
            sys.setswitchinterval(0.0005)
            with suppress(KeyboardInterrupt):
                server.run(session)
        tell(f"Stopped. The same command goes on from {out / STORE}.")
