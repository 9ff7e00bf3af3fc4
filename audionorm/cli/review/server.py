"""The review's server. It listens on loopback, and answers only those who have its token."""

import os
import re
import secrets
import socket
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from audionorm.checks import fill_template
from audionorm.cli.review import sounds
from audionorm.cli.review.recognized import RecognizedTexts, differences
from audionorm.cli.review.session import Change, ConflictError, Session
from audionorm.core.errors import AudionormError, ConfigError, DecodeError, RunError
from audionorm.core.files import is_above
from audionorm.core.findings import Result, jsonable
from audionorm.core.formatting import count
from audionorm.core.rows import ClipRow
from audionorm.store import CLIPS, CORRECTIONS, HELD, Output

Query = Mapping[str, str]
_Handler = Callable[[Query, bytes], object]
_MOST_ROWS = 500
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
"""With any port, so that it can be reached through a tunnel."""

_MOST_BYTES = 2**20
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class _Handlers:
    """Each method answers one address, given its query and body. Clips are named by id, not by path."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._recognized: dict[str, RecognizedTexts] = {}
        self.sources = sounds.Sources(session.output, session.clips().settings.config.text.encoding)

    def page(self, *_: object) -> Response:
        return HTMLResponse(
            fill_template(os.path.dirname(__file__), "review", self._session.overview())
        )

    def overview(self, *_: object) -> object:
        return self._session.overview()

    def order(self, query: Query, _: bytes) -> object:
        clips = self._session.clips()
        order = clips.select(query, self._session.reviewed())
        return self._session.progress() | {
            "order": order,
            "at": clips.position(query.get("clip", "")),
        }

    def rows(self, query: Query, _: bytes) -> object:
        rows = self._session.clips().rows
        if query.get("version") != self._session.version:
            return None
        positions = map(int, re.findall("[0-9]{1,9}", query.get("at", ""))[:_MOST_ROWS])
        return [
            self._session.shown(rows[position]) for position in positions if position < len(rows)
        ]

    def _row(self, query: Query) -> ClipRow:
        if not (row := self._session.clips().row(query.get("clip", ""))):
            raise HTTPException(404, "There is no such clip in the output.")
        return row

    def _path(self, query: Query) -> str:
        output = self._session.output
        path = os.path.realpath(output.path(self._row(query).path))
        folders = (os.path.realpath(output.path(name)) for name in (CLIPS, HELD))
        if not (os.path.isfile(path) and any(is_above(folder, path) for folder in folders)):
            raise HTTPException(
                404, "Its file is not among the output's clips. Run `audionorm verify`."
            )
        return path

    def clip(self, query: Query, _: bytes) -> object:
        session = self._session
        row = self._row(query)
        if session.version not in self._recognized:
            options = session.clips().settings.config.speech
            self._recognized = {session.version: RecognizedTexts(session.output, options)}
        shown = session.shown(row)
        recognized = self._recognized[session.version].of(row)
        return {
            "row": shown,
            "waveform": sounds.waveform(self._path(query)),
            "heard": None if recognized is None else differences(shown["text"] or "", recognized),
            "hasSource": self.sources.find(row) is not None,
        }

    def audio(self, query: Query, _: bytes) -> Response:
        path = self._path(query)
        return FileResponse(
            path, media_type="audio/flac" if path.endswith(".flac") else "audio/wav"
        )

    def spectrogram(self, query: Query, _: bytes) -> Response:
        return Response(
            sounds.spectrogram(self._path(query)), media_type="application/octet-stream"
        )

    def context(self, query: Query, _: bytes) -> Response:
        row = self._row(query)
        source = self.sources.find(row)
        if source is None:
            raise HTTPException(404, "Its source is not on this machine.")
        track = self._session.clips().settings.config.track
        return Response(sounds.in_context(source, row, track), media_type="audio/wav")

    def save(self, _: Query, body: bytes) -> object:
        row = self._session.save(msgspec.json.decode(body, type=Change))
        return self._session.progress() | {"row": self._session.shown(row)}

    def place(self, _: Query, body: bytes) -> None:
        self._session.keep_place(msgspec.json.decode(body, type=dict[str, str]))

    def apply(self, *_: object) -> object:
        result = self._session.apply()
        errors = [
            finding.to_dict() for finding in result.findings[:5] if finding.severity == "error"
        ]
        replaced_configs = [
            finding.message + " " + finding.fix
            for finding in result.findings
            if finding.code == "edited_list"
        ]
        notes = jsonable([*result.notes, *replaced_configs])
        return {"verdict": result.details["verdict"], "errors": errors, "notes": notes}


def _refusal(request: Request, token: str) -> str | None:
    """Why a request is not answered, if it is not."""
    host = request.headers.get("host", "")
    origin = request.headers.get("origin")
    given = request.query_params.get("token", "")
    if not _LOOPBACK.fullmatch(host) or origin not in (None, f"http://{host}"):
        return "This page answers only at 127.0.0.1, and to no other site."
    if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
        return "Open the whole address that `audionorm review` printed. It changes with each start."
    return None


def _endpoint(handler: _Handler, token: str) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        if refusal := _refusal(request, token):
            raise HTTPException(403, refusal)
        body = b""
        async for part in request.stream():
            body += part
            if len(body) > _MOST_BYTES:
                raise HTTPException(413, "That is over 1 MB, the limit.")
        try:
            reply = await run_in_threadpool(handler, request.query_params, body)
        except msgspec.DecodeError as cause:
            raise HTTPException(400, f"The request cannot be read: {cause}.") from None
        except DecodeError as fault:
            raise HTTPException(
                422, jsonable(f"The audio cannot be read: {fault.message}.")
            ) from None
        except AudionormError as cause:
            status = 409 if isinstance(cause, ConflictError) else 503
            return PlainTextResponse(jsonable(str(cause)), status, _HEADERS)
        if isinstance(reply, Response):
            response = reply
        else:
            response = Response(msgspec.json.encode(reply), media_type="application/json")
        response.headers.update(_HEADERS)
        return response

    return answer


def _application(handlers: _Handlers, token: str) -> Starlette:
    routes: list[tuple[str, str, _Handler]] = [
        ("GET", "/", handlers.page),
        ("GET", "/overview", handlers.overview),
        ("GET", "/order", handlers.order),
        ("GET", "/rows", handlers.rows),
        ("GET", "/clip", handlers.clip),
        ("GET", "/audio", handlers.audio),
        ("GET", "/spectrogram", handlers.spectrogram),
        ("GET", "/context", handlers.context),
        ("POST", "/save", handlers.save),
        ("POST", "/place", handlers.place),
        ("POST", "/apply", handlers.apply),
    ]
    return Starlette(
        routes=[
            Route(path, _endpoint(handler, token), methods=[method])
            for method, path, handler in routes
        ]
    )


def review(folder: str, port: int, announce: Callable[[str], None]) -> Result:
    """Serve the review of an output until an interrupt. `announce` is given its address."""
    output = Output(folder)
    output.require_existing()
    if not 0 <= port < 2**16:
        raise ConfigError(f"--port is {port}, but must be from 1 to 65535.")
    if unfinished := output.incomplete():
        return Result("review", 1, (unfinished,))
    session = Session(output)
    handlers = _Handlers(session)
    token = secrets.token_urlsafe(24)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as cause:
        raise RunError(
            f"Port {port} cannot be used ({cause.strerror}). Leave out --port."
        ) from None
    options = uvicorn.Config(
        _application(handlers, token),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    with listener, handlers.sources.fs, suppress(KeyboardInterrupt):
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(options).run([listener])
    totals = session.progress()
    del totals["version"]
    waiting = f"The next `audionorm normalize` applies {count(totals['unapplied'], 'change')}"
    notes = (f"{waiting} from {output.path(CORRECTIONS)}.",) if totals["unapplied"] else ()
    return Result("review", totals=totals, notes=notes)
