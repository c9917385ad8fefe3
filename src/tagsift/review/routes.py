"""The page, and the requests that it makes. They are the page's own, and no public interface."""

import getpass
import json
import warnings
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import Body, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from jinja2 import Template
from markupsafe import Markup
from pydantic import BaseModel, Field, StringConstraints

from tagsift._errors import InputError
from tagsift.auditing.report.assets import COMPONENTS, inline
from tagsift.auditing.report.review import to_json
from tagsift.auditing.writing.tables import write_table
from tagsift.review import views
from tagsift.review.browsing import Show, list_rows
from tagsift.review.queue import Mode, Wish
from tagsift.review.session import Session

_PAGE = files(__package__) / "page"
_ASSETS = (
    "app.css shell.js figures.js editor.js check.js rows.js tags.js team.js finish.js start.js"
)
_VALUES = {"keep": 1, "drop": -1, "skip": 0}
_PICTURE_PIXELS = {False: 320, True: 900}

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
Text = Annotated[str, Query(max_length=500)]
Start = Annotated[int, Query(ge=0)]


class Asking(BaseModel):
    reviewer: Name
    mode: Mode = "guided"
    focus: str | None = None  # a tag


class Answering(Asking):
    row: int
    tag: str
    verdict: Literal["keep", "drop", "skip"]


class Editing(BaseModel):
    reviewer: Name
    row: int
    tag: str
    verdict: Literal["keep", "drop"]
    how: Literal["edit", "settle"] = "edit"


class Bulk(BaseModel):
    reviewer: Name
    rows: list[int]
    tag: str
    verdict: Literal["keep", "drop"]


class Cut(BaseModel):
    cut: float = Field(ge=0, le=1)


class Reply(JSONResponse):
    """Plain ASCII, since a text read from JSON may hold half of a character."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":"), allow_nan=False).encode()


def make_app(session: Session) -> FastAPI:
    app = FastAPI(openapi_url=None, default_response_class=Reply)
    for add in (_add_failures, _add_page, _add_answering, _add_browsing, _add_finishing):
        add(app, session)
    return app


def default_reviewer() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "reviewer"


def _add_failures(app: FastAPI, _: Session) -> None:
    @app.exception_handler(InputError)
    def mistaken(_: Request, error: InputError) -> Response:
        return Reply({"detail": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return Reply({"detail": f"{first['loc'][-1]}: {first['msg']}."}, 422)

    @app.exception_handler(OSError)
    def unwritten(_: Request, error: OSError) -> Response:
        place = f"{error.filename}: " if error.filename else ""
        return Reply({"detail": f"{place}{error.strerror}." if error.strerror else str(error)}, 507)


def _add_page(app: FastAPI, session: Session) -> None:
    sources = [*COMPONENTS, *(_PAGE / name for name in _ASSETS.split())]
    assets = inline(sources, "img-src 'self' data:; connect-src 'self'")
    template = Template((_PAGE / "app.html").read_text(encoding="utf-8"), autoescape=True)
    n_rows, n_tags = session.data.candidates.shape

    @app.get("/")
    def page() -> Response:
        with session.lock:
            reviewers = [name for name, each in session.ledger.reviewers.items() if each.actions]
            # A colleague who comes through a tunnel must not be offered the first person's name.
            likeliest = reviewers[0] if len(reviewers) == 1 else default_reviewer()
            offered = "" if session.queue.is_in_use or len(reviewers) > 1 else likeliest
        setting = {
            "folder": str(session.folder),
            "reviewers": reviewers,
            "offeredName": offered,
            "hasLabellers": bool(session.search.labellers),
        }
        html = template.render(
            **assets,
            name=session.auditor.name or "Review",
            size=f"{n_rows:,} rows · {n_tags:,} distinct tags",
            setting=Markup(to_json(setting)),
        )
        return HTMLResponse(html.encode(errors="replace"))

    @app.get("/api/progress")
    def progress(reviewer: Text = "") -> Response:
        return Reply(views.progress(session, reviewer))


def _add_answering(app: FastAPI, session: Session) -> None:
    def wish(asking: Asking) -> Wish:
        return Wish(asking.mode, None if asking.focus is None else session.tag(asking.focus))

    @app.post("/api/next")
    def next_question(asking: Asking) -> Response:
        return Reply(views.question(session, session.ask(asking.reviewer, wish(asking))))

    @app.post("/api/answer")
    def answer(answering: Answering) -> Response:
        """Replies, once the answer is committed, with the next question."""
        wish(answering)
        cell = session.row(answering.row), session.tag(answering.tag)
        session.answer(answering.reviewer, cell, _VALUES[answering.verdict])
        return next_question(answering)

    @app.post("/api/edit")
    def edit(editing: Editing) -> Response:
        cell = session.row(editing.row), session.tag(editing.tag)
        session.answer(editing.reviewer, cell, _VALUES[editing.verdict], editing.how)
        return Reply(views.row(session, editing.row))

    @app.post("/api/bulk")
    def bulk(bulk: Bulk) -> Response:
        rows, tag = [session.row(row) for row in bulk.rows], session.tag(bulk.tag)
        count = session.answer_in_bulk(bulk.reviewer, rows, tag, _VALUES[bulk.verdict])
        return Reply({"count": count})

    @app.post("/api/undo")
    def undo(asking: Asking) -> Response:
        return Reply(views.undone(session, session.undo(asking.reviewer, wish(asking))))


def _add_browsing(app: FastAPI, session: Session) -> None:
    @app.get("/api/rows")
    def rows(
        q: Text = "",
        tag: str = "",
        labeller: Text = "",
        show: Show = "all",
        start: Start = 0,
        indices: bool = False,
    ) -> Response:
        listed = list_rows(session, q, session.tag(tag) if tag else None, labeller, show)
        if indices:
            return Reply(listed.rows.tolist())
        shown = views.rows(session, listed.rows[start : start + views.PAGE_SIZE])
        return Reply({"total": len(listed.rows), "isExact": listed.is_exact, "rows": shown})

    @app.get("/api/rows/{row}")
    def row(row: int) -> Response:
        return Reply(views.row(session, session.row(row)))

    @app.get("/api/rows/{row}/pictures/{column}")
    def picture(row: int, column: int, large: bool = False) -> Response:
        """Asked for by row, never by path, and encoded afresh: no other file can be had."""
        jpeg = None
        if 0 <= column < session.evidence.n_pictures:
            jpeg = session.evidence.picture(session.row(row), column, _PICTURE_PIXELS[large])
        return Response(jpeg, 200 if jpeg else 404, media_type="image/jpeg")

    @app.get("/api/tags")
    def tags(q: Text = "") -> Response:
        return Reply(views.tags(session, q))

    @app.get("/api/labellers")
    def labellers(q: Text = "") -> Response:
        return Reply(session.search.labellers_like(q)[: views.PAGE_SIZE])

    @app.get("/api/team")
    def team() -> Response:
        return Reply(views.team(session))


def _add_finishing(app: FastAPI, session: Session) -> None:
    @app.get("/api/cut")
    def try_cut(at: Annotated[float | None, Query(ge=0, le=1)] = None) -> Response:
        return Reply(views.cut(session, session.try_cut(at)))

    @app.post("/api/cut")
    def set_cut(cut: Cut) -> Response:
        session.set_cut(cut.cut)
        return Reply(cut.cut)

    @app.post("/api/write")
    def write() -> Response:
        with warnings.catch_warnings(record=True, action="always") as caught:
            paths = session.write_outputs()
        cautions = [str(warning.message) for warning in caught or []]
        return Reply({"files": [path.name for path in paths], "warnings": cautions})

    @app.get("/api/unplaced")
    def unplaced(start: Start = 0) -> Response:
        return Reply(views.unplaced(session, start))

    @app.get("/api/verdicts")
    def export() -> Response:
        with session.lock:
            table = session.ledger.as_verdicts(session.auditor.seed)
        with TemporaryDirectory() as folder:
            write_table(table, path := Path(folder, "verdicts.csv"))
            return Response(path.read_bytes(), media_type="text/csv")

    @app.post("/api/import")
    def import_(
        reviewer: Name,
        name: Annotated[str, Query(max_length=120, pattern=r"^[^/\\:\x00]*[^/\\:\x00.]$")],
        content: Annotated[bytes, Body(media_type="application/octet-stream")] = b"",
    ) -> Response:
        with (
            TemporaryDirectory() as folder,
            warnings.catch_warnings(record=True, action="always") as caught,
        ):
            (path := Path(folder, name)).write_bytes(content)
            try:
                count = session.import_verdicts(reviewer, path, name)
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from None
        cautions = [str(warning.message).replace(str(path), name) for warning in caught or []]
        return Reply({"count": count, "warnings": cautions})
