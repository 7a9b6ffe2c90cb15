"""How a server is set up."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass

DEFAULT_PORT = 8765
TOKENS_HELP = "The file of tokens. By default REFLECT_TOKENS, else tokens.json in REFLECT_HOME."


@dataclass(frozen=True)
class Limits:
    """Past them, a request gets 413 or 429."""

    body_bytes: int = 2_000_000
    per_minute: int = 1200
    """Requests by one caller. That many may also come at once. 0 is no limit."""


@dataclass(frozen=True)
class Address:
    """Where a server listens, and what it may be called."""

    host: str = "127.0.0.1"
    names: Sequence[str] = ()
    """Further names that a `Host` header may give, as behind a proxy."""

    @property
    def loopback(self) -> bool:
        return is_loopback(self.host)


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach that host."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
