"""Talks to a mounted server, and keeps its token."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reflect.errors import InvalidInput, ReflectError, Unavailable
from reflect.http import Connection, Unreachable, checked_url
from reflect.state import trust
from reflect.store import home
from reflect.store.atomic import replace_atomically
from reflect.text.strings import one_line

_REFUSALS = (400, 403, 404, 409, 413, 422)


class Refused(ReflectError):
    """The server has understood, and sending the same again would not help."""


def state_folder(url: str) -> Path:
    """Beside the mirror, not in it, so that nothing here is ever read as a note."""
    return Path(home.make_private(f"{trust.mirror_folder(url)}.state"))


def save_token(url: str, token: str) -> None:
    """Only this user can read it."""
    (file := state_folder(url) / "token").touch(mode=0o600)
    replace_atomically(file, token.encode())


def saved_token(url: str) -> str:
    """Empty for an open server."""
    file = f"{trust.mirror_folder(url)}.state/token"
    return Path(file).read_text(encoding="ascii", errors="ignore").strip() if os.path.exists(file) else ""


class Client:
    """A mounted server's JSON API."""

    def __init__(self, url: str, timeout: float, token: str | None = None) -> None:
        self.url = checked_url(url)
        token = saved_token(url) if token is None else token
        if not (token.isascii() and token.isprintable()):
            raise InvalidInput("that is no token", "Give the one line that `reflect token create` printed.")
        self._connection = Connection(self.url, token)
        self._timeout = timeout

    def close(self) -> None:
        self._connection.close()

    def get(self, path: str, tag: str = "") -> tuple[dict[str, Any] | None, str]:
        """The answer and its ETag, or None if `tag` is still that."""
        return self._ask("GET", path, headers={"If-None-Match": tag} if tag else {})

    def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        """The answer. Raises `Refused` if it is final, and `Unavailable` if a later try may work."""
        return self._ask("POST", path, json=body)[0] or {}

    def _ask(self, method: str, path: str, **options: Any) -> tuple[dict[str, Any] | None, str]:
        try:
            reply = self._connection.request(method, path, timeout=self._timeout, connect=10, **options)
        except Unreachable as error:
            raise Unavailable(f"{self.url} cannot be reached: {error}", error.remedy) from error
        status, answer, tag = reply.status, reply.json, reply.headers.get("ETag", "")
        if status == 304:
            return None, tag
        if not isinstance(answer, dict) or (status != 200 and "remedy" not in answer):  # A proxy's, say.
            raise Unavailable(f"{self.url} answered {status}, and not as a reflect server does")
        if status == 200:
            return answer, tag
        cause, remedy = (one_line(str(answer.get(part, "")), 400) for part in ("error", "remedy"))
        if status == 401:
            remedy = f"Give a token with `reflect mount add {self.url}`."
        raise (Refused if status in _REFUSALS else Unavailable)(f"{self.url}: {cause}", remedy)
