"""An HTTP API's address and key, and what its failures mean."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from reflect.errors import InvalidInput, Unavailable
from reflect.llm.asking import Failure, TooLarge, dig, is_transient
from reflect.llm.limits import is_too_large


class Provider(NamedTuple):
    """A vendor's own address, and the variables from which its clients read an address and a key."""

    url: str
    url_variable: str
    key_variable: str


class Rejected(Failure):
    """The server would not take this request, but may take a plainer one."""


@dataclass(frozen=True)
class Endpoint:
    """Where requests go. `official` says that it is the provider's own server."""

    url: str = field(repr=False)
    key: str = field(repr=False)
    key_variable: str
    official: bool
    timeout: float

    @property
    def payer(self) -> str:
        """Who pays for a request, as `who_pays` says it."""
        host = urlsplit(self.url).hostname
        if self.key:
            return f"billed to the key in {self.key_variable}" + ("" if self.official else f", at {host}")
        return f"on the server at {host}, with no key"

    def post(self, path: str, headers: Mapping[str, str], body: Mapping[str, Any]) -> Any:
        """The JSON object that the server answers with. Raises `Failure`."""
        import httpx

        parts = urlsplit(self.url)
        server = parts.netloc.rpartition("@")[2]
        url = parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path).geturl()
        # A proxy named in the environment cannot reach this machine's loopback.
        local = parts.hostname in ("localhost", "127.0.0.1", "::1") and parts.scheme == "http"
        try:
            response = httpx.post(url, headers=headers, json=body, timeout=self.timeout, trust_env=not local)
        except httpx.TimeoutException:
            raise Failure(f"did not answer within {self.timeout:g} s", transient=True) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            remedy = "Check the base URL, and that the server is running."
            raise Failure(f"could not be reached at {server}: {error}", remedy, transient=True) from None
        except (ImportError, OSError, ValueError) as error:  # What httpx makes of its variables, before it connects.
            remedy = "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            raise Failure(f"could not be called: {error}", remedy) from None
        try:
            answer = response.json()
        except (ValueError, RecursionError):
            answer = None
        status = response.status_code
        if response.is_success and isinstance(answer, dict) and not answer.get("error"):
            return answer
        if status in (401, 403):
            # The server's own words are left out, because they often quote part of the key.
            remedy = f"Check the key in {self.key_variable}." if self.key else "Name its variable in api_key_env."
            raise Failure(f"at {server} {'refused the' if self.key else 'wants a'} key (HTTP {status})", remedy)
        reason = dig(answer, "error", "message") or dig(answer, "error") or response.text[:2000]
        message = f"at {server} answered HTTP {status}: {reason}"
        if dig(answer, "error", "code") == "insufficient_quota":
            raise Failure(message, "Add credit to the account, or choose another back end.")
        if status == 413 or (status != 429 and is_too_large(response.text)):
            raise TooLarge(message)
        remedy = "Try again later." if is_transient(status) else "Check the model's name and the base URL."
        kind = Rejected if status in (400, 422, 500, 501) else Failure
        raise kind(message, remedy, transient=is_transient(status), wait=_retry_after(response.headers))


def find_endpoint(provider: Provider, base_url: str, key_variable: str, timeout: float) -> Endpoint:
    """The provider's own key goes only to its own address, or to the one that the environment pairs it with."""
    usual = os.environ.get(provider.url_variable, "").strip() or provider.url
    url = base_url.strip() or usual
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InvalidInput(
            "the LLM's base URL is not an http or https address", "Write it as http://localhost:8080/v1."
        )
    if key_variable and not re.fullmatch(r"[A-Za-z_]\w*", key_variable):
        raise InvalidInput("api_key_env must be the name of an environment variable, not the key itself")
    official = parts[:2] == urlsplit(provider.url)[:2]
    required = official or bool(key_variable)
    if not key_variable and (official or url.rstrip("/") == usual.rstrip("/")):
        key_variable = provider.key_variable
    key = os.environ.get(key_variable, "").strip()
    if required and not key:
        # Some providers' keys are valid names too. A real name is in capitals.
        name = key_variable if key_variable.isupper() else "the variable that api_key_env names"
        raise Unavailable(f"{name} is not set", "Put the API key in it, or choose another back end.")
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput(f"{key_variable} holds a character that no key has", "Copy the key again.")
    return Endpoint(url, key, key_variable, official, timeout)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time.time()) if date else None
