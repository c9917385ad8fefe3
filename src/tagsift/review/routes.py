"""The page, and the requests that it makes. They are the page's own, and no public interface.

Rows and tags are named by their positions, which are fixed while the server runs.
"""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import Body, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from jinja2 import Environment
from pydantic import BaseModel, Field, StringConstraints

from tagsift._errors import InputError
from tagsift.auditing.checks import read_checks
from tagsift.auditing.writing.csv_files import write_table
from tagsift.judge import OTHER_TAGS
from tagsift.review import exchange, views
from tagsift.review.assets import inline
from tagsift.review.browsing import Filters, list_rows
from tagsift.review.cards import Cards
from tagsift.review.finishing import Finisher
from tagsift.review.ledger import Step
from tagsift.review.queue import Mode
from tagsift.review.session import ConflictError, Session

_PAGE = files(__package__) / "page"
_ASSETS = "app.css dom.js store.js parts.js card.js screens.js finish.js app.js"
_PICTURE_PIXELS = {False: 320, True: 900}

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
FileName = Annotated[str, Query(max_length=120, pattern=r"^[^/\\:\x00]*[^/\\:\x00.]$")]


class Asking(BaseModel):
    reviewer: Name
    only_random: bool = False
    focus: int | None = None  # a tag


class Change(Asking):
    request: Name


class Answering(Change):
    row: int
    how: Literal["random", "chosen", "second", "picked", "edit", "settle"]
    values: dict[int, Literal[-1, 0, 1]] = Field(min_length=1)
    seen: int = 0


class Bulk(Change):
    rows: list[int]
    tag: int
    value: Literal[-1, 1]
    seen: int = 0


class Cut(Change):
    cut: float | None = Field(ge=0, le=1)


class Undoing(Change):
    action: int | None = None


class Listing(Filters):
    after: int = 0  # the version of the answers that the list must know
    start: int = Field(0, ge=0)
    indices: bool = False


class Reply(JSONResponse):
    """Plain ASCII, since a text read from JSON may hold half of a character."""

    def render(self, content: object) -> bytes:
        return json.dumps(content, separators=(",", ":"), allow_nan=False).encode()


def make_app(session: Session) -> FastAPI:
    # Searches and answers are the user's data, and go to no tracing service.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    cards = Cards(session)
    _add_failures(app)
    for add in (_add_page, _add_changes, _add_browsing, _add_files):
        add(app, session, cards)
    return app


def _add_failures(app: FastAPI) -> None:
    def refuse(_: Request, error: Exception) -> Response:
        status, message = 409 if isinstance(error, ConflictError) else 400, str(error)
        if isinstance(error, RequestValidationError):
            message = f"{error.errors()[0]['loc'][-1]}: {error.errors()[0]['msg']}."
        elif isinstance(error, OSError):
            place = f"{error.filename}: " if error.filename else ""
            status, message = 507, f"{place}{error.strerror}." if error.strerror else message
        return PlainTextResponse(message.encode(errors="replace"), status)

    for kind in (InputError, ConflictError, RequestValidationError, OSError):
        app.add_exception_handler(kind, refuse)


def _add_page(app: FastAPI, session: Session, cards: Cards) -> None:
    sources = [_PAGE / name for name in _ASSETS.split()]
    assets = inline(sources, "img-src 'self' data:; connect-src 'self'")
    template = Environment(autoescape=True).from_string((_PAGE / "app.html").read_text("utf-8"))
    setting = {
        "name": session.source.name or "Review",
        "folder": str(session.store.path.parent),
        "rows": session.source.n_rows,
        "tags": session.data.label_names,
        "liveTags": cards.live_tags,
        "descriptions": list(map(session.data.vocabulary.describe, session.data.label_names)),
        "labellers": session.search.labellers,
    }
    html = template.render(**assets, setting=setting).encode(errors="replace")

    @app.get("/")
    def page() -> Response:
        return HTMLResponse(html)

    @app.get("/api/progress")
    def progress(reviewer: str = "") -> Response:
        return Reply(views.progress(session, reviewer) | {"names": sorted(session.names)})

    @app.post("/api/join")
    def join(name: Annotated[Name, Body()], is_returning: Annotated[bool, Body()]) -> Response:
        return Reply(session.join(name, is_returning))


def _add_changes(app: FastAPI, session: Session, cards: Cards) -> None:
    def mode_of(asking: Asking) -> Mode:
        _check(session, tags=[] if asking.focus is None else [asking.focus])
        return Mode(asking.only_random, asking.focus)

    def done(step: Step, change: Change, note: str = "") -> Response:
        """After a card's answer, or its undo, the reply has the card to show next."""
        reply = views.describe(session, step) | {"version": session.ledger.version}
        reply["text"] = f"{reply['text']}{note}"
        if step.is_from_the_queue:
            reply["card"] = cards.from_queue(session.ask(change.reviewer, mode_of(change)))
        return Reply(reply)

    @app.post("/api/next")
    def next_card(asking: Asking) -> Response:
        return Reply(cards.from_queue(session.ask(asking.reviewer, mode_of(asking))))

    @app.post("/api/answer")
    def answer(it: Answering) -> Response:
        mode_of(it)
        _check(session, [it.row], [tag for tag in it.values if tag != OTHER_TAGS])
        if it.values.get(OTHER_TAGS, 0) > 0:
            raise InputError("An answer must name each true tag.")
        values = dict[int, int](it.values)
        return done(session.answer(it.request, it.reviewer, it.row, it.how, values, it.seen), it)

    @app.post("/api/bulk")
    def bulk(it: Bulk) -> Response:
        _check(session, it.rows, [it.tag])
        step = session.answer_in_bulk(it.request, it.reviewer, it.rows, it.tag, it.value, it.seen)
        n_left = len(set(it.rows)) - len(step.answers)
        return done(step, it, f" Left {n_left:,} that already had an answer." * bool(n_left))

    @app.post("/api/cut")
    def set_cut(it: Cut) -> Response:
        return done(session.set_cut(it.request, it.reviewer, it.cut), it)

    @app.post("/api/undo")
    def undo(it: Undoing) -> Response:
        return done(session.undo(it.request, it.reviewer, mode_of(it), it.action), it)


def _add_browsing(app: FastAPI, session: Session, cards: Cards) -> None:
    assessment_after = session.refitter.after

    @app.get("/api/rows")
    def rows(listing: Annotated[Listing, Query()]) -> Response:
        _check(session, tags=[] if listing.tag is None else [listing.tag])
        assessment = assessment_after(listing.after)
        found, is_exact, n_unfiltered = list_rows(session, assessment.pairs, listing)
        if listing.indices:
            return Reply({"rows": found.tolist(), "seen": assessment.version})
        last_page = max(len(found) - 1, 0) // views.PAGE_SIZE * views.PAGE_SIZE
        start = min(listing.start, last_page)
        shown = views.rows(session, assessment, found[start : start + views.PAGE_SIZE])
        counts = {"total": len(found), "unfiltered": n_unfiltered, "start": start}
        return Reply(counts | {"isExact": is_exact, "rows": shown, "seen": assessment.version})

    @app.get("/api/row")
    def row(row: int, after: int = 0) -> Response:
        _check(session, [row])
        return Reply(cards.for_editing(row, assessment_after(after)))

    @app.get("/api/similar")
    def similar(row: int) -> Response:
        _check(session, [row])
        return Reply(views.similar(session, row))

    @app.get("/api/picture")
    def picture(row: int, column: int, large: bool = False) -> Response:
        """Asked for by row, never by path, and encoded afresh: no other file can be had."""
        _check(session, [row])
        jpeg = session.contents.picture(row, column, _PICTURE_PIXELS[large])
        return Response(jpeg, 200 if jpeg else 404, media_type="image/jpeg")

    @app.get("/api/tags")
    def tags(q: Annotated[str, Query(max_length=500)] = "", after: int = 0) -> Response:
        return Reply(views.tags(session, assessment_after(after).pairs, q))

    @app.get("/api/team")
    def team(after: int = 0) -> Response:
        return Reply(views.team(session, assessment_after(after)))


def _add_files(app: FastAPI, session: Session, _: Cards) -> None:
    finisher = Finisher(session)

    @app.get("/api/finish")
    def finish() -> Response:
        assessment = session.refitter.after(session.ledger.version)
        return Reply(views.finish(session, assessment) | {"outputs": finisher.show(assessment)})

    @app.post("/api/write")
    def write(version: Annotated[int, Body(embed=True)]) -> Response:
        with _warnings() as cautions:
            paths = finisher.write(version)
        return Reply({"files": [path.name for path in paths], "warnings": cautions})

    @app.get("/api/export")
    def export(kind: Literal["rows", "verdicts"]) -> Response:
        with session.lock:
            standings = dict(session.ledger.standings)
        if kind == "rows":
            table = exchange.whole_rows(standings, session.store.rows, session.seed)
        else:
            table = exchange.verdicts(standings, session.store.rows)
        with TemporaryDirectory() as folder:
            write_table(table, path := Path(folder, f"{kind}.csv"))
            return Response(path.read_bytes(), media_type="text/csv")

    @app.post("/api/import")
    def import_(
        request: Name,
        reviewer: Name,
        name: FileName,
        content: Annotated[bytes, Body(media_type="application/octet-stream")] = b"",
    ) -> Response:
        with TemporaryDirectory() as folder, _warnings() as cautions:
            (path := Path(folder, name)).write_bytes(content)
            try:
                checks = read_checks([path], session.source, session.settings.seed)
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from None
        step = session.import_checks(request, reviewer, checks, name)
        cautions = [caution.replace(str(path), name) for caution in cautions]
        reply = {"version": session.ledger.version, "warnings": cautions}
        return Reply(views.describe(session, step) | reply)


def _check(session: Session, rows: list[int] | None = None, tags: list[int] | None = None) -> None:
    n_rows, n_tags = session.data.candidates.shape
    for noun, numbers, size in [("row", rows, n_rows), ("tag", tags, n_tags)]:
        if not all(0 <= number < size for number in numbers or []):
            raise InputError(f"The data has no such {noun}. Open the review's address again.")


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """They go to the page, and not to the terminal."""
    texts: list[str] = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield texts
    texts += dict.fromkeys(str(warning.message) for warning in caught or [])
