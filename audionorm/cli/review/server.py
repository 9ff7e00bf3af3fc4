"""The review's server. It listens on loopback, and answers only those who have its token."""

import hashlib
import os
import re
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from audionorm.cli.review.answers import Answers, Media, Query
from audionorm.cli.review.edits import RefusedError
from audionorm.cli.review.session import Session, finish_apply
from audionorm.cli.review.sounds import NoAudioError
from audionorm.core import files
from audionorm.core.errors import AudionormError, ConfigError, DecodeError, RunError
from audionorm.core.findings import Result, jsonable
from audionorm.core.formatting import count
from audionorm.core.ids import raw_bytes
from audionorm.store import CORRECTIONS, Output

_Handler = Callable[[Query, bytes], object]
_PAGE = Path(__file__).parent / "page"
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_ADDRESS = "review-address.json"
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
"""With any port, so that it can be reached through a tunnel."""

_MOST_BYTES = 2**20
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; form-action 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class _Address(msgspec.Struct):
    """What an output remembers of its last review, so that the next finds the unsaved edits."""

    port: int = 0
    secret: str = msgspec.field(default_factory=secrets.token_hex)

    def page_path(self, output: Output) -> str:
        """The browser keeps unsaved edits under this path. A copy of the output has another."""
        name = raw_bytes(self.secret + os.path.realpath(output.root))
        return f"/review/{hashlib.sha256(name).hexdigest()[:24]}"


def _read_address(output: Output) -> _Address:
    with suppress(ValueError):
        data = files.read_if_there(output.private(_ADDRESS)) or b""
        return msgspec.json.decode(data, type=_Address)
    return _Address()


def _listen(port: int, last_port: int) -> socket.socket:
    """Listen on the port that was asked for, or else on the last one, or else on any."""
    if last_port and not port:
        with suppress(OSError, OverflowError):
            return socket.create_server(("127.0.0.1", last_port))
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as cause:
        raise RunError(
            f"Port {port} cannot be used ({cause.strerror}). Leave out --port."
        ) from None


def _refusal(request: Request, token: str) -> str | None:
    """Why a request is not answered, if it is not."""
    host = request.headers.get("host", "")
    origin = request.headers.get("origin")
    given = request.path_params.get("token") or request.query_params.get("token", "")
    if not _LOOPBACK.fullmatch(host) or origin not in (None, f"http://{host}"):
        return "This page answers only at 127.0.0.1, and to no other site."
    if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
        return "Open the whole address that `audionorm review` printed. It changes with each start."
    return None


def _response(handler: _Handler, query: Query, body: bytes) -> Response:
    try:
        reply = handler(query, body)
    except msgspec.DecodeError as cause:
        return PlainTextResponse(f"The request cannot be read: {cause}.", 400)
    except DecodeError as fault:
        return PlainTextResponse(jsonable(f"The audio cannot be read: {fault.message}."), 422)
    except AudionormError as cause:
        status = {NoAudioError: 404, RefusedError: 409}.get(type(cause), 503)
        return PlainTextResponse(jsonable(str(cause)), status)
    match reply:
        case Response():
            return reply
        case Media(str(path), media_type):
            return FileResponse(path, media_type=media_type)
        case Media(content, media_type):
            return Response(content, media_type=media_type)
    return Response(msgspec.json.encode(reply), media_type="application/json")


def _endpoint(handler: _Handler, token: str) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        if refusal := _refusal(request, token):
            raise HTTPException(403, refusal)
        body = b""
        async for part in request.stream():
            body += part
            if len(body) > _MOST_BYTES:
                raise HTTPException(413, "That is over 1 MB, the limit.")
        response = await run_in_threadpool(_response, handler, request.query_params, body)
        response.headers.update(_HEADERS)
        return response

    return answer


def _constant(reply: object) -> _Handler:
    return lambda _query, _body: reply


def _application(answers: Answers, page_path: str, token: str) -> Starlette:
    html = (_PAGE / "index.html").read_bytes().replace(b"@TOKEN@", token.encode())
    reading: dict[str, _Handler] = {
        "/": _constant(RedirectResponse(f"{page_path}?token={token}")),
        page_path: _constant(Media(html, "text/html")),
        "/progress": answers.progress,
        "/overview": answers.overview,
        "/order": answers.order,
        "/records": answers.records,
        "/audio": answers.audio,
        "/waveform": answers.waveform,
        "/spectrogram": answers.spectrogram,
    }
    for file in _PAGE.iterdir():  # A module's imports keep its path, but not its query.
        if media_type := _MEDIA_TYPES.get(file.suffix):
            reading[f"/page/{{token}}/{file.name}"] = _constant(
                Media(file.read_bytes(), media_type)
            )
    posting: dict[str, _Handler] = {
        "/check": answers.check,
        "/save": answers.save,
        "/place": answers.place,
        "/apply": answers.apply,
    }
    return Starlette(
        routes=[
            Route(path, _endpoint(handler, token), methods=[method])
            for method, handlers in (("GET", reading), ("POST", posting))
            for path, handler in handlers.items()
        ]
    )


def review(folder: str, port: int, announce: Callable[[str], None]) -> Result:
    """Serve the review of an output until an interrupt. `announce` is given its address."""
    output = Output(folder)
    output.require_existing()
    if not 0 <= port < 2**16:
        raise ConfigError(f"--port is {port}, but must be from 1 to 65535.")
    finish_apply(output)
    if unfinished := output.incomplete():
        return Result("review", 1, (unfinished,))
    answers = Answers(Session(output))
    token = secrets.token_urlsafe(24)
    address = _read_address(output)
    options = uvicorn.Config(
        _application(answers, address.page_path(output), token),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
        h11_max_incomplete_event_size=_MOST_BYTES,  # Unsaved edits come along as cookies.
    )
    with _listen(port, address.port) as listener, answers.sounds.fs, suppress(KeyboardInterrupt):
        address.port = listener.getsockname()[1]
        with suppress(OSError):  # An output that is read-only can still be listened to.
            files.write_whole(output.private(_ADDRESS), msgspec.json.encode(address))
        announce(f"http://127.0.0.1:{address.port}/?token={token}")
        uvicorn.Server(options).run([listener])
    progress = answers.progress()
    totals = {name: progress[name] for name in ("clips", "reviewed", "unapplied")}
    waiting = f"The next `audionorm normalize` applies {count(totals['unapplied'], 'change')}"
    notes = (f"{waiting} from {output.path(CORRECTIONS)}.",) if totals["unapplied"] else ()
    return Result("review", totals=totals, notes=notes)
