"""The ASGI app: Shiny's pages, with uploads and downloads beside them.

Shiny's own file input has no size limit and lets the browser name the path, so it is closed off.
"""

import secrets
from functools import partial
from pathlib import Path

from shiny import App
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route

from howsure.app import uploads
from howsure.app.layout import page_for
from howsure.app.server import server
from howsure.app.visitor import VISITORS
from howsure.errors import InputError
from howsure.files import NamedFile
from howsure.results.result import Result, TabularResult

_GONE = "This page has lost its connection. Reload it."
_MEDIA = {
    "report.html": "text/html",
    "chart.png": "image/png",
    "result.json": "application/json",
    "table.csv": "text/csv",
    "table.xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


async def upload(request: Request) -> Response:
    if (visitor := VISITORS.get(request.path_params["session"])) is None:
        return PlainTextResponse(_GONE, 404)
    async with visitor.busy_uploading:
        visitor.keep(None)
        if request.method == "DELETE":
            return Response()
        name = request.query_params.get("name", "upload")[-200:]
        # The reader goes by the ending for some formats. The rest of the name is ours.
        endings = "".join(
            part for part in Path(name).suffixes[-2:] if part[1:].isalnum() and part.isascii()
        )
        file = NamedFile(visitor.folder / f"{secrets.token_hex(8)}{endings}", name)
        try:
            with file.path.open("wb") as saved:
                async for chunk in request.stream():
                    if saved.tell() + len(chunk) > uploads.MAX_BYTES:
                        raise InputError(uploads.TOO_LARGE)
                    saved.write(chunk)
            visitor.keep(await visitor.run(partial(uploads.open_upload, file)))
        except (InputError, ClientDisconnect) as error:
            file.path.unlink(missing_ok=True)
            return PlainTextResponse(str(error), 400)
    return Response()


async def download(request: Request) -> Response:
    visitor, name = VISITORS.get(request.path_params["session"]), request.path_params["name"]
    if visitor is None or visitor.result is None or name not in _MEDIA:
        return PlainTextResponse(
            _GONE if visitor is None else "There is no answer to download.", 404
        )
    try:
        contents = await visitor.run(partial(_rendered, visitor.result, visitor.folder / name))
    except InputError as error:
        return PlainTextResponse(str(error), 400)
    headers = {
        "Content-Disposition": f'attachment; filename="howsure-{name}"',
        "Cache-Control": "no-store",
    }
    return Response(contents, media_type=_MEDIA[name], headers=headers)


def _rendered(result: Result, path: Path) -> bytes:
    if path.stem == "result":
        return result.to_json().encode()
    if path.stem == "report":
        return result.to_html().encode()
    if path.stem == "chart":
        result.plot(path)
    elif isinstance(result, TabularResult):
        result.write(path)
    else:
        raise InputError("This answer has no rows to download.")
    contents = path.read_bytes()
    path.unlink()
    return contents


async def _closed(_: Request) -> Response:
    return Response(status_code=404)


_pages = App(page_for, server, static_assets={"/static": Path(__file__).parent / "static"})
_pages.sanitize_errors = True

app = Starlette(
    routes=[
        Route("/upload/{session}", upload, methods=["POST", "DELETE"]),
        Route("/download/{session}/{name}", download),
        Route("/session/{session}/upload/{job:path}", _closed, methods=["POST"]),
        Mount("/", _pages),
    ]
)
