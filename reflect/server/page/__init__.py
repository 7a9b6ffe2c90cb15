"""The web page: static files, and the routes that it needs beyond the HTTP API."""

from fastapi import FastAPI

from reflect.server.page import audit_routes, files, routes


def mount(app: FastAPI) -> None:
    """The routes are the page's own, and so no part of `/openapi.json`."""
    app.include_router(routes.router, include_in_schema=False)
    app.include_router(audit_routes.router, include_in_schema=False)
    app.include_router(files.router, include_in_schema=False)
