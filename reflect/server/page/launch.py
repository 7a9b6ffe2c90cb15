"""The secrets that let the person's browser into `reflect ui`."""

import hmac
import secrets
from typing import Annotated

from fastapi import Body, FastAPI

from reflect.server.replies import Json, failure


class Launch:
    """Other users of a machine can read a browser's command line, so that gets a `code` which works once."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(32)
        self.code = secrets.token_urlsafe(32)
        self._spent = False

    def mount(self, app: FastAPI) -> None:
        @app.post("/launch", include_in_schema=False)
        async def exchange(code: Annotated[str, Body(embed=True)]) -> Json:
            if self._spent or not hmac.compare_digest(code.encode(errors="replace"), self.code.encode()):
                return failure(401, "this link has been used", "Open the one that `reflect ui` printed.")
            self._spent = True
            return Json({"token": self.token}, headers={"Cache-Control": "no-store"})
