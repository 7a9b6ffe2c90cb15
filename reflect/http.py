"""Every HTTP request that `reflect` makes, so that one place decides where a key may go."""

import contextlib
import ipaddress
import json
import os
import re
import socket
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from reflect.errors import InvalidInput, Unavailable

_LONGEST_EXPLANATION = 2000


class Provider(NamedTuple):
    """A vendor's own address, and the variables from which its clients read an address and a key."""

    url: str
    url_variable: str
    key_variable: str


OPENAI = Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY")
ANTHROPIC = Provider("https://api.anthropic.com/v1", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")


@dataclass(frozen=True)
class Address:
    """Where an API's requests go, and with which key. `official` says that it is the provider's own server."""

    url: str = field(repr=False)
    key: str = field(repr=False)
    key_variable: str
    official: bool

    @property
    def server(self) -> str:
        """The host and port, for a message."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def require_key(self) -> None:
        if not self.key:
            # Some providers' keys are valid names too. A real name is in capitals.
            name = self.key_variable if self.key_variable.isupper() else "the variable that api_key_env names"
            raise Unavailable(f"{name} is not set", "Put the API key in it, or choose another provider.")


def find_address(provider: Provider, base_url: str, key_variable: str, section: str) -> Address:
    """The provider's own key goes only to its own address, or to the one that the environment pairs it with.

    `section` is the table of the settings that `base_url` and `key_variable` come from.
    """
    usual = os.environ.get(provider.url_variable, "").strip() or provider.url
    url = base_url.strip() or usual
    if not _is_http(url):
        name = f"{section}.base_url" if base_url.strip() else provider.url_variable
        raise InvalidInput(f"{name} is not an http or https address", "Write it as http://localhost:8080/v1.")
    if key_variable and not re.fullmatch(r"[A-Za-z_]\w*", key_variable):
        raise InvalidInput(f"{section}.api_key_env must be the name of an environment variable, not the key itself")
    official = _origin(url) == _origin(provider.url)
    if not key_variable and (official or same_server(url, usual)):
        key_variable = provider.key_variable
    return Address(url, read_key(key_variable), key_variable, official)


def read_key(variable: str) -> str:
    """The key in an environment variable, or nothing."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput(f"{variable} holds characters that no key has", "Copy the key again.")
    return key


def checked_url(url: str) -> str:
    """A server's address, with its scheme in small letters and no slash at the end."""
    url = url.strip().rstrip("/")
    parts = urlsplit(url) if _is_http(url) else None
    if not parts or parts.query or parts.fragment or "@" in parts.netloc or not url.isprintable() or " " in url:
        remedy = "Write it like https://memory.example.com, with no token or password in it."
        raise InvalidInput("that is no address of a server", remedy)
    return parts.scheme + url[len(parts.scheme) :]


def same_server(one: str, other: str) -> bool:
    """Whether two addresses have the same scheme, host and port."""
    return _is_http(one) and _is_http(other) and _origin(one) == _origin(other)


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def bypasses_proxy(url: str, *, has_key: bool) -> bool:
    """A proxy cannot reach this machine's loopback, and could read a key that is sent without TLS."""
    parts = urlsplit(url)
    return _is_this_machine(parts.hostname or "") or (parts.scheme == "http" and (has_key or "@" in parts.netloc))


def _is_this_machine(host: str) -> bool:
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return True
    with contextlib.suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # Such as 127.1.
    try:
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


class Unreachable(Unavailable):
    """A request got no reply. The message is the cause alone, for the caller to say whose server it was."""


class TimedOut(Unreachable):
    """The reply did not come in time."""


class BadEnvironment(Unreachable):
    """The proxy or the certificates that the environment names cannot be used, so nothing was sent."""


@dataclass(frozen=True)
class Reply:
    """What a server answered."""

    status: int
    headers: Mapping[str, str]
    text: str
    json: Any
    """None if the body is not JSON."""

    @property
    def transient(self) -> bool:
        """Whether the same request is worth sending again."""
        return self.status in (408, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        """The seconds for which the server asks to be left alone."""
        from email.utils import mktime_tz, parsedate_tz

        value = self.headers.get("retry-after", "").strip()
        if re.fullmatch(r"\d+(\.\d+)?", value):
            return float(value)
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else None

    @property
    def explanation(self) -> str:
        """The server's own words for a failure, from wherever it puts them."""
        if 300 <= self.status < 400:
            return f"a redirect to {self.headers.get('location', '').partition('?')[0]}, which is not followed"
        found = self.json[0] if isinstance(self.json, list) and self.json else self.json
        for name in ("error", "detail", "message"):
            if isinstance(found, dict) and found.get(name):
                found = found[name]
        return (found if isinstance(found, str) else self.text)[:_LONGEST_EXPLANATION]


class Connection:
    """Requests to one server. It follows no redirect, which could take the key elsewhere."""

    def __init__(self, url: str, key: str = "", *, key_header: str = "") -> None:
        """The key is sent as a bearer token, unless `key_header` names a header for it."""
        self._url = url
        self._key = key
        self._headers = {key_header: key} if key_header else {"Authorization": f"Bearer {key}"}
        self._client: Any = None

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def request(
        self, method: str, path: str = "", *, timeout: float, connect: float | None = None, **options: Any
    ) -> Reply:
        """Any reply, whatever its status. `options` are httpx's: `json`, `params` and `headers`."""
        import httpx

        self._client = self._client or self._open()
        limits = httpx.Timeout(timeout, connect=min(timeout, connect or timeout))
        try:
            response = self._client.request(method, self._url + path, timeout=limits, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            kind = TimedOut if isinstance(error, httpx.TimeoutException) else Unreachable
            raise kind(str(error) or type(error).__name__) from None
        if not response.is_success and len(self._key) >= 12:  # A shorter one is often a plain word, such as "ollama".
            text = response.text.replace(self._key, "[key]")
        else:
            text = response.text
        return Reply(response.status_code, response.headers, text, _parsed(text))

    def _open(self) -> Any:
        import httpx

        verify = urlsplit(self._url).scheme == "https"  # The certificates are slow to load.
        try:
            # With a transport of ours, httpx takes the certificates from the environment, and not the proxies.
            direct = bypasses_proxy(self._url, has_key=bool(self._key))
            transport = httpx.HTTPTransport(verify=verify) if direct else None
            headers = self._headers if self._key else {}
            return httpx.Client(headers=headers, verify=verify, transport=transport, follow_redirects=False)
        except (ImportError, OSError, ValueError) as error:
            raise BadEnvironment(str(error), "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.") from None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
