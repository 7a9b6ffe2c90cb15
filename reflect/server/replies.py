"""JSON replies, and the one place where errors become them."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from reflect.errors import Conflict, InvalidInput, NotFound, ReflectError
from reflect.server.access import Forbidden

log = logging.getLogger("reflect")
_STATUSES = {InvalidInput: 422, NotFound: 404, Conflict: 409, Forbidden: 403}


class Json(JSONResponse):
    """Sent as it is, not through its model: a note's unknown fields may hold anything, and all are kept."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":"), default=str).encode()


def failure(status: int, error: str, remedy: str = "", headers: Mapping[str, str] | None = None, **more: Any) -> Json:
    """The one shape that every error has."""
    return Json({"error": error, "remedy": remedy, **more}, status, headers)


def _expected(request: Request, error: Exception) -> Json:
    assert isinstance(error, ReflectError)
    if status := next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), None):
        return failure(status, str(error), error.remedy)
    log.warning("%s %s failed: %s", request.method, request.url.path, error)
    # The cause may hold the server's paths, a remote's address or what git said of other people's files.
    if request.state.caller.sees_all:
        return failure(503, str(error), error.remedy, {"Retry-After": "5"})
    remedy = "Send it again: a write is never made twice. The server's log has the cause."
    return failure(503, "the server cannot do this right now", remedy, {"Retry-After": "5"})


def _invalid(_: Request, error: Exception) -> Json:
    assert isinstance(error, RequestValidationError)
    if isinstance(error.body, bytes):  # As from `curl -d`, which calls it a form.
        return failure(422, "the body was not sent as JSON", "Add the header `Content-Type: application/json`.")
    faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
    return failure(422, "; ".join(faults), "/openapi.json describes each request.")


def _refused(_: Request, error: Exception) -> Json:
    assert isinstance(error, HTTPException)
    return failure(error.status_code, str(error.detail), headers=error.headers)


def _unexpected(_request: Request, _error: Exception) -> Json:
    """Starlette raises it again afterwards, and so the log gets its traceback."""
    return failure(500, "a fault in reflect itself", "The server's log has the traceback.")


def present_errors(app: FastAPI) -> None:
    """Gives each of our errors its status, and the framework's own errors our shape."""
    app.add_exception_handler(ReflectError, _expected)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(HTTPException, _refused)
    app.add_exception_handler(Exception, _unexpected)
