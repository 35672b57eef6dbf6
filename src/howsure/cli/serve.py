"""The command that serves the app."""

import socket
import threading
import webbrowser
from importlib.util import find_spec
from typing import Any

from howsure.cli.command import Command
from howsure.errors import InputError, quoted
from howsure.options import SWITCH, Kind, Option, text
from howsure.parsing import parse_whole

_PORT = Option(
    "port",
    Kind("PORT", lambda value, name: parse_whole(value, name, most=65535)),
    "Port",
    "The port to listen on; 0 for any free one.",
    default="8000",
)
_HOST = Option(
    "host",
    text("ADDRESS"),
    "Host",
    "The address to listen on. The default serves this computer alone.",
    default="127.0.0.1",
)
_NO_BROWSER = Option("no_browser", SWITCH, "No browser", "Do not open a browser.")


def _serve(typed: dict[str, Any]) -> int:
    if not all(map(find_spec, ["shiny", "psutil"])):
        raise InputError(
            "The app needs the extra 'app', which is not installed. In howsure's folder, run: "
            'pip install ".[app]"'
        )
    import uvicorn

    from howsure.app import app as web_app

    number, host = _PORT.read(typed.get("port")), _HOST.read(typed.get("host") or None)
    is_v6 = ":" in host
    try:
        listening = socket.create_server(
            (host, number), family=socket.AF_INET6 if is_v6 else socket.AF_INET
        )
    except (OSError, TypeError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on port {number} of {quoted(host)}: {error}. Try another --port, or "
            "--port 0 for any free one."
        ) from None
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if is_v6 else host)
    address = f"http://{name}:{listening.getsockname()[1]}/"
    print(f"howsure is at {address} (Ctrl-C stops it)", flush=True)
    if not typed.get("no_browser"):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    config = uvicorn.Config(
        web_app, log_level="warning", ws_max_size=2**20, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run(sockets=[listening])
    return 0


SERVE = Command(
    "All of howsure in a browser.\n\nExample: howsure app --port 8080 --no-browser",
    [_PORT, _HOST, _NO_BROWSER],
    _serve,
)
