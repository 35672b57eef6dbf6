"""The ASGI app: Shiny's pages, with uploads and downloads beside them.

A page sends its whole form as one input. Each new form stops the job for the last.
"""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from shiny import App, Inputs, Outputs, Session, reactive
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from howsure.app import answer, jobs, uploads
from howsure.app.layout import page_for
from howsure.app.question import Question
from howsure.errors import InputError

MAX_FORM_BYTES = 2**20
_DOWNLOADS = {"report.html", "chart.png", "result.json", "answer.md"}
_DOWNLOADS |= {f"{stem}.{kind}" for stem in ("table", "segments") for kind in ("csv", "xlsx")}


def server(input: Inputs, output: Outputs, session: Session) -> None:
    job: asyncio.Task[None] | None = None
    held: dict[str, str] = {}

    async def respond(form: Mapping[str, Any]) -> None:
        async def send(update: answer.Update) -> None:
            await session.send_custom_message("update", update | {"number": form.get("number")})

        try:
            async with aclosing(jobs.run(partial(answer.updates, _question(form)))) as updates:
                async for update in updates:
                    await send(update)
        except jobs.StoppedError as error:
            await send(answer.no_answer(error))

    def let_go() -> None:
        if job:
            job.cancel()
        uploads.hold(held, -1)

    @reactive.effect
    def _ask() -> None:
        nonlocal job, held
        form = input.form()
        let_go()
        tokens = _texts(form, "files")
        held = {name: tokens[name] for name in uploads.named(tokens)}
        uploads.hold(held, 1)
        job = asyncio.create_task(respond(form))

    session.on_ended(let_go)


async def upload(request: Request) -> Response:
    if request.method == "DELETE":
        uploads.delete(request.query_params.get("token", ""))
        return Response()
    try:
        name = request.query_params.get("name", "")
        return PlainTextResponse(await uploads.receive(name, request.stream()))
    except (InputError, ClientDisconnect) as error:
        return PlainTextResponse(str(error), 400)


async def download(request: Request) -> Response:
    name, length = request.path_params["name"], request.headers.get("content-length", "")
    if name not in _DOWNLOADS or not length.isdecimal() or int(length) > MAX_FORM_BYTES:
        return PlainTextResponse("There is no such download.", 404)

    async def contents(question: Question) -> bytes | InputError:
        try:
            (found,) = [each async for each in jobs.run(partial(answer.download, question, name))]
            return found
        except jobs.StoppedError as error:
            return error

    try:
        working = asyncio.create_task(contents(_question(await request.json())))
    except ValueError:
        return PlainTextResponse("The form could not be read. Reload the page.", 400)
    # Once the form is read, all that the request can still receive is that its visitor has left.
    leaving = asyncio.ensure_future(request.receive())
    await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    if working.cancel():
        return Response(status_code=499)
    if isinstance(found := working.result(), InputError):
        return PlainTextResponse(found.message, 400)
    headers = {"Content-Disposition": f'attachment; filename="howsure-{name}"'}
    return Response(found, media_type=mimetypes.guess_type(name)[0], headers=headers)


def _question(form: Any) -> Question:
    values = _texts(form, "values")
    return Question(values, uploads.named(_texts(form, "files")), "narrow" in form)


def _texts(form: Any, key: str) -> dict[str, str]:
    given = form.get(key) if isinstance(form, Mapping) else None
    if not isinstance(given, Mapping):
        raise ValueError(f"The form has no {key}.")
    return {name: str(text) for name, text in given.items()}


def _same_origin_only(inner: ASGIApp) -> ASGIApp:
    """A browser lets any site open a WebSocket to this one, or post to it, but says which site."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        origin, ours = headers.get("origin"), (headers.get("host"), headers.get("x-forwarded-host"))
        if origin is None or urlsplit(origin).netloc in ours:
            await inner(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = PlainTextResponse("Requests from other sites are refused.", 403)
            await refusal(scope, receive, send)

    return guarded


@asynccontextmanager
async def _lifespan(_: Starlette) -> AsyncIterator[None]:
    jobs.warm_up()
    yield


_pages = App(page_for, server, static_assets={"/static": Path(__file__).parent / "static"})
_pages.sanitize_errors = True

app = Starlette(
    routes=[
        Route("/upload", upload, methods=["POST", "DELETE"]),
        Route("/download/{name}", download, methods=["POST"]),
        # Shiny's own uploads have no limit of size.
        Route("/session/{session}/upload/{job:path}", Response(status_code=404)),
        Mount("/", _pages),
    ],
    lifespan=_lifespan,
    middleware=[Middleware(_same_origin_only)],
)
