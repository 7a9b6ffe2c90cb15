"""Hindsight's HTTP API, for one bank."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self
from urllib.parse import quote, urlsplit

from reflect.errors import InvalidInput, ReflectError, Unavailable
from reflect.model.text import one_line
from reflect.store.settings.sections import Hindsight
from reflect.team.server_client import checked_url

_BANKS = "/v1/default/banks"
_PAGE = 100
_WRITE_SECONDS = 300
# Hindsight skips a hit that does not fit and takes a worse one in its place, so the cut is made on our side.
_GENEROUS_TOKENS = 16_000
_QUERY_CHARS = 1500


class Refused(ReflectError):
    """Hindsight has understood the request, and sending the same again would not help."""


class Missing(Unavailable):
    """There is no such bank or document."""


class Client:
    """Follows no redirect, which could take the key elsewhere."""

    def __init__(self, settings: Hindsight, bank: str) -> None:
        import httpx

        try:
            self.url = checked_url(settings.url)
        except InvalidInput as error:
            raise InvalidInput(f"hindsight.url: {error}", error.remedy) from error
        key = os.environ.get(settings.api_key_env, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InvalidInput(f"{settings.api_key_env} holds characters that no key has")
        self._settings, self._bank = settings, f"{_BANKS}/{quote(bank, safe='')}"
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            trust_env=urlsplit(self.url).hostname not in ("127.0.0.1", "localhost", "::1"),
            verify=self.url.startswith("https"),  # Plain HTTP has no use for the certificates, which are slow to load.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def check(self) -> str:
        """The server's version, if it is healthy and takes the key. `/health` alone succeeds without one."""
        self._ask("GET", "/health")
        self._ask("GET", _BANKS)
        return one_line(str(self._ask("GET", "/version").get("api_version", "")), 40)

    def create_bank(self, **options: object) -> None:
        self._ask("PUT", self._bank, json=options)

    def delete_bank(self) -> None:
        self._ask("DELETE", self._bank, slow=True)

    def retain(self, items: Sequence[Mapping[str, Any]]) -> None:
        """Never asynchronous: a queued retain can land after a later delete, and cannot be cancelled."""
        answer = self._ask("POST", f"{self._bank}/memories", slow=True, json={"items": items, "async": False})
        if answer.get("success") is not True:
            raise Unavailable(f"Hindsight at {self.url} did not confirm that it stored the notes")

    def delete(self, document: str) -> None:
        try:
            self._ask("DELETE", f"{self._bank}/documents/{quote(document, safe='')}", slow=True)
        except Missing:
            return

    def documents(self) -> list[dict[str, Any]]:
        """All of them before any is touched, because each write shifts the pages."""
        found: list[dict[str, Any]] = []
        while True:
            page = self._ask("GET", f"{self._bank}/documents", params={"limit": _PAGE, "offset": len(found)})
            found += (items := self._objects(page, "items"))
            if not items or len(found) >= page.get("total", 0):
                return found

    def recall(self, query: str, tags: Sequence[str], *, deep: bool = False) -> list[dict[str, Any]]:
        """Chunks with any of the tags, best first. `deep` lifts the similarity floor, for a longer list."""
        if not tags:
            raise ValueError("without a tag, Hindsight would filter nothing")
        if not any(character.isalnum() for character in query[:_QUERY_CHARS]):
            return []
        body = {
            "query": query[:_QUERY_CHARS],
            "max_tokens": _GENEROUS_TOKENS,
            "tags": tags,
            "tags_match": "any_strict",
            **({"min_scores": {"semantic": 0}} if deep else {}),
        }
        return self._objects(self._ask("POST", f"{self._bank}/memories/recall", json=body), "results")

    def _objects(self, answer: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
        if not isinstance(found := answer.get(name), list) or not all(isinstance(each, dict) for each in found):
            raise Unavailable(f"{self.url} answered, but not as Hindsight does", "Check hindsight.url.")
        return found

    def _ask(self, method: str, path: str, *, slow: bool = False, **options: Any) -> dict[str, Any]:
        import httpx

        seconds = self._settings.timeout
        timeout = httpx.Timeout(max(seconds, _WRITE_SECONDS) if slow else seconds, connect=min(seconds, 3))
        try:
            reply = self.http.request(method, self.url + path, timeout=timeout, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error) or type(error).__name__
            raise Unavailable(f"Hindsight at {self.url} cannot be reached: {cause}") from error
        try:
            answer = reply.json()
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            problem = f"{self.url} answered {reply.status_code}, and not as Hindsight does"
            raise Unavailable(problem, "Check hindsight.url.")
        if reply.status_code == 200:
            return answer
        problem = f"Hindsight at {self.url} answered {reply.status_code}: {_cause(answer)}"
        if reply.status_code in (401, 403):
            raise Unavailable(problem, f"Put its key in the environment variable {self._settings.api_key_env}.")
        if reply.status_code == 404:
            raise Missing(problem)
        raise (Refused if reply.status_code in (400, 409, 413, 422) else Unavailable)(problem)


def _cause(answer: Mapping[str, Any]) -> str:
    """`detail` is a sentence, a list of faults or absent. A fault also repeats the input, which is left out."""
    detail = answer.get("detail") or answer.get("error") or answer.get("status") or "no cause given"
    if isinstance(detail, list):
        detail = "; ".join(
            f"{'.'.join(map(str, fault.get('loc', ())))}: {fault.get('msg')}" if isinstance(fault, dict) else str(fault)
            for fault in detail
        )
    return one_line(str(detail), 300)
