"""The web app. To serve it yourself: `uvicorn howsure.app:app`."""

from howsure.app.server import app

__all__ = ["app"]
