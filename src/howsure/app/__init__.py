"""The web app. To serve it yourself: `uvicorn howsure.app:app`."""

from howsure.app.routes import app

__all__ = ["app"]
