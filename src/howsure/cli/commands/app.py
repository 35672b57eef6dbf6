import socket
import threading
import webbrowser
from importlib.util import find_spec
from typing import Annotated

from howsure.cli.options import option
from howsure.errors import InputError, quoted
from howsure.parsing import parse_whole


def app(
    *,
    port: Annotated[
        str, option("The port to listen on; 0 for any free one. Default: 8000.", "PORT")
    ] = "8000",
    host: Annotated[
        str, option("The address to listen on. Default: 127.0.0.1, this computer alone.", "ADDRESS")
    ] = "127.0.0.1",
    no_browser: Annotated[bool, option("Do not open a browser.")] = False,
) -> None:
    """All of howsure in a browser.

    Example: howsure app --port 8080 --no-browser
    """
    if find_spec("shiny") is None:
        raise InputError(
            "The app needs the extra 'app', which is not installed. In howsure's folder, run: "
            'pip install ".[app]"'
        )
    import uvicorn

    from howsure.app import app as web_app

    number, is_v6 = parse_whole(port, "port", most=65535), ":" in host
    try:
        listening = socket.create_server(
            (host or "127.0.0.1", number), family=socket.AF_INET6 if is_v6 else socket.AF_INET
        )
    except (OSError, TypeError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on port {number} of {quoted(host)}: {error}. Try another --port, or "
            "--port 0 for any free one."
        ) from None
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
        host, f"[{host}]" if is_v6 else host or "127.0.0.1"
    )
    address = f"http://{name}:{listening.getsockname()[1]}/"
    print(f"howsure is at {address} (Ctrl-C stops it)", flush=True)
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    config = uvicorn.Config(
        web_app, log_level="warning", ws_max_size=2**20, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run(sockets=[listening])
