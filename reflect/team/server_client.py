"""Talks to a mounted server, and keeps its token."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from reflect.errors import InvalidInput, ReflectError, Unavailable
from reflect.model.text import one_line
from reflect.store import home, trust
from reflect.store.atomic import replace_atomically

_REFUSALS = (400, 403, 404, 409, 413, 422)


class Refused(ReflectError):
    """The server has understood, and sending the same again would not help."""


def checked_url(url: str) -> str:
    """A server's address, with its scheme in small letters and no slash at the end."""
    try:
        parts = urlsplit(url := url.strip().rstrip("/"))
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.query or parts.fragment or "@" in parts.netloc or not url.isprintable() or " " in url:
        remedy = "Write it like https://memory.example.com, with no token or password in it."
        raise InvalidInput("that is no address of a server", remedy)
    return parts.scheme + url[len(parts.scheme) :]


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
    """Follows no redirect, which could take the token elsewhere."""

    def __init__(self, url: str, timeout: float, token: str | None = None) -> None:
        import httpx

        self.url = checked_url(url)
        token = saved_token(url) if token is None else token
        if not (token.isascii() and token.isprintable()):
            raise InvalidInput("that is no token", "Give the one line that `reflect token create` printed.")
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            trust_env=urlsplit(self.url).hostname not in ("127.0.0.1", "localhost", "::1"),
            # Plain HTTP has no use for the certificates, which are slow to load.
            verify=urlsplit(self.url).scheme != "http",
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, tag: str = "") -> tuple[dict[str, Any] | None, str]:
        """The answer and its ETag, or None if `tag` is still that."""
        return self._ask("GET", path, headers={"If-None-Match": tag} if tag else {})

    def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        """The answer. Raises `Refused` if it is final, and `Unavailable` if a later try may work."""
        return self._ask("POST", path, json=body)[0] or {}

    def _ask(self, method: str, path: str, **options: Any) -> tuple[dict[str, Any] | None, str]:
        import httpx

        try:
            reply = self._http.request(method, self.url + path, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable(f"{self.url} cannot be reached: {str(error) or type(error).__name__}") from error
        status, tag = reply.status_code, reply.headers.get("ETag", "")
        if status == 304:
            return None, tag
        try:
            answer = reply.json()
        except ValueError:
            answer = None
        if not isinstance(answer, dict) or (status != 200 and "remedy" not in answer):  # A proxy's, say.
            raise Unavailable(f"{self.url} answered {status}, and not as a reflect server does")
        if status == 200:
            return answer, tag
        cause, remedy = (one_line(str(answer.get(part, "")), 400) for part in ("error", "remedy"))
        if status == 401:
            remedy = f"Give a token with `reflect mount add {self.url}`."
        raise (Refused if status in _REFUSALS else Unavailable)(f"{self.url}: {cause}", remedy)
