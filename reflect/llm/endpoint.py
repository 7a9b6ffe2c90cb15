"""An LLM's HTTP API, and what its failures mean."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from reflect.http import Address, BadEnvironment, Connection, Provider, Reply, TimedOut, Unreachable, find_address
from reflect.llm.asking import Failure, TooLarge, UnknownModel, dig
from reflect.llm.limits import is_too_large, is_unknown_model


class Rejected(Failure):
    """The server would not take this request, but may take a plainer one."""


@dataclass(frozen=True)
class Endpoint:
    """Where questions go, and how long an answer may take."""

    address: Address
    timeout: float

    @property
    def payer(self) -> str:
        """Who pays for a request, as `who_pays` says it."""
        address, host = self.address, urlsplit(self.address.url).hostname
        if address.key:
            return f"billed to the key in {address.key_variable}" + ("" if address.official else f", at {host}")
        return f"on the server at {host}, with no key"

    def post(self, path: str, body: Mapping[str, Any], *, key_header: str = "", **options: Any) -> Any:
        """The JSON object that the server answers with. Raises `Failure`."""
        parts = urlsplit(self.address.url)
        url = parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path).geturl()
        try:
            with closing(Connection(url, self.address.key, key_header=key_header)) as connection:
                reply = connection.request("POST", timeout=self.timeout, json=body, **options)
        except TimedOut:
            raise Failure(f"did not answer within {self.timeout:g} s", transient=True) from None
        except BadEnvironment as error:
            raise Failure(f"could not be called: {error}", error.remedy) from None
        except Unreachable as error:
            remedy = "Check the base URL, and that the server is running."
            raise Failure(f"could not be reached at {self.address.server}: {error}", remedy, transient=True) from None
        if 200 <= reply.status < 300 and isinstance(reply.json, dict) and not reply.json.get("error"):
            return reply.json
        raise self._failure(reply)

    def _failure(self, reply: Reply) -> Failure:
        address, status = self.address, reply.status
        message = f"at {address.server} answered HTTP {status}: {reply.explanation}"
        if status not in (401, 429) and is_unknown_model(reply.text):
            return UnknownModel(message)
        if status in (401, 403):
            # The server's own words are left out, because they often quote part of the key.
            if address.key:
                remedy = f"Check the key in {address.key_variable}."
                return Failure(f"at {address.server} refused the key (HTTP {status})", remedy)
            return Failure(f"at {address.server} wants a key (HTTP {status})", "Name its variable in api_key_env.")
        if dig(reply.json, "error", "code") == "insufficient_quota":
            return Failure(message, "Add credit to the account, or choose another back end.")
        if status == 413 or (status != 429 and is_too_large(reply.text)):
            return TooLarge(message)
        remedy = "Try again later." if reply.transient else "Check judge.model and the base URL."
        kind = Rejected if status in (400, 422, 500, 501) else Failure
        return kind(message, remedy, transient=reply.transient, wait=reply.retry_after)


def find_endpoint(provider: Provider, base_url: str, key_variable: str, timeout: float) -> Endpoint:
    """Only a server of the person's own may go without a key."""
    address = find_address(provider, base_url, key_variable, "judge")
    if address.official or key_variable:
        address.require_key()
    return Endpoint(address, timeout)
