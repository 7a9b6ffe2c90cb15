"""What every request passes first: Host and Origin, the token, and the limits on rate and size."""

import hmac
import logging
import math
from collections import deque
from time import monotonic
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reflect.errors import Unavailable
from reflect.server.access import OWNER, Caller
from reflect.server.local_user import is_another_user
from reflect.server.options import Address, Limits, is_loopback
from reflect.server.replies import Json, failure
from reflect.server.tokens import Tokens

log = logging.getLogger("reflect")
GUARDED = ("/api", "/mcp", "/metrics")
"""A path that starts so needs a caller. Any other is public, and must hold nothing of a knowledge base."""


class Rates:
    """A token bucket for each caller."""

    def __init__(self, per_minute: int) -> None:
        self._most = per_minute
        self._buckets: dict[Caller, tuple[float, float]] = {}

    def wait(self, caller: Caller) -> int:
        """Counts a request and returns 0, or says for how many seconds there is no room for it."""
        if not self._most:
            return 0
        now = monotonic()
        left, at = self._buckets.get(caller, (self._most, now))
        left = min(self._most, left + (now - at) * self._most / 60)
        if left < 1:
            return math.ceil((1 - left) * 60 / self._most)
        self._buckets[caller] = (left - 1, now)
        return 0


class Gate:
    """Middleware that answers a request itself if it may not pass, and otherwise names its caller."""

    def __init__(
        self, app: ASGIApp, address: Address, limits: Limits, tokens: Tokens | None, launch_token: str | None
    ) -> None:
        self._app = app
        self._address = address
        self._limits = limits
        self._tokens = tokens
        self._launch_token = launch_token
        self._rates = Rates(limits.per_minute)
        self._own_connections: deque[object] = deque(maxlen=64)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return None
        headers, guarded = Headers(scope=scope), scope["path"].startswith(GUARDED)
        refusal = self._foreign(headers, guarded) or (self._admit(scope, headers) if guarded else None)
        body = refusal or await self._body(headers, receive)
        if body is None:
            return None
        if isinstance(body, Json):
            return await body(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                sent.setdefault("X-Content-Type-Options", "nosniff")
                sent.setdefault("Cross-Origin-Resource-Policy", "same-origin")
                if guarded:
                    sent.setdefault("Cache-Control", "no-store")
            await send(message)

        return await self._app(scope, replay, answer)

    def _foreign(self, headers: Headers, guarded: bool) -> Json | None:
        """A web site can make a browser send requests here, and can point a name of its own at this address."""
        host, names = headers.get("host", "").lower(), [name.lower() for name in self._address.names]
        try:
            name, origin = urlsplit(f"//{host}").hostname or "", urlsplit(headers.get("origin", f"//{host}").lower())
        except ValueError:
            return failure(403, "the Host or Origin header is no address")
        if (self._address.loopback or names) and not (is_loopback(name) or name in names):
            return failure(403, f"this server does not answer to the name {name!r}", "See `reflect serve --name`.")
        elsewhere = guarded and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if elsewhere or (origin.netloc != host and origin.netloc not in names):
            return failure(403, "other web sites may not use this server")
        return None

    def _admit(self, scope: Scope, headers: Headers) -> Json | None:
        scheme, _, secret = headers.get("authorization", "").strip().partition(" ")
        try:
            caller = self._caller(secret.strip() if scheme.lower() == "bearer" else "")
        except Unavailable as error:
            log.error("%s", error.explain())
            return failure(503, "the server cannot read its tokens", "Its log has the cause.")
        if caller is None:
            cause = "the token is unknown or revoked" if secret else "a token is needed"
            return failure(401, cause, "Send it as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})
        if caller is OWNER and not self._launch_token and self._from_another_user(scope, headers):
            remedy = "Its owner can let others in with `reflect token create NAME`."
            return failure(403, "without tokens, this server answers only the user who started it", remedy)
        if caller is not OWNER and (seconds := self._rates.wait(caller)):
            cause = f"more than {self._limits.per_minute} requests a minute"
            return failure(429, cause, "Wait, or send notes in batches.", {"Retry-After": str(seconds)})
        scope.setdefault("state", {})["caller"] = caller
        return None

    def _caller(self, secret: str) -> Caller | None:
        if self._launch_token:
            return OWNER if hmac.compare_digest(secret.encode(), self._launch_token.encode()) else None
        if self._tokens and self._tokens.in_use:
            return self._tokens.caller(secret)
        return OWNER if self._address.loopback and not self._address.names else None

    def _from_another_user(self, scope: Scope, headers: Headers) -> bool:
        if "x-forwarded-for" in headers:  # Behind a proxy, the caller could be anybody.
            return True
        client, server = scope.get("client"), scope.get("server")
        # Asking takes milliseconds. A port can pass to another user, but this very object is one connection's.
        if not (client and server and is_loopback(client[0])) or any(client is own for own in self._own_connections):
            return False
        if is_another_user(client[1], server[1]):
            return True
        self._own_connections.append(client)
        return False

    async def _body(self, headers: Headers, receive: Receive) -> bytes | Json | None:
        """None if the client has gone. A chunked body states no length, so the bytes are counted too."""
        most, body, stated = self._limits.body_bytes, bytearray(), headers.get("content-length", "")
        while max(len(body), int(stated) if stated.isdecimal() else 0) <= most:
            if (message := await receive())["type"] != "http.request":
                return None
            body += message.get("body", b"")
            if not message.get("more_body") and len(body) <= most:
                return bytes(body)
        return failure(413, f"the request is larger than {most:,} bytes", "Send it in smaller parts.")
