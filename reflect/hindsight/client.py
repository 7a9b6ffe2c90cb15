"""Hindsight's HTTP API, for one bank."""

from collections.abc import Mapping, Sequence
from typing import Any, Self
from urllib.parse import quote

from reflect.errors import InvalidInput, ReflectError, Unavailable
from reflect.http import Connection, Unreachable, checked_url, read_key
from reflect.store.settings.sections import Hindsight
from reflect.text.strings import one_line

_BANKS = "/v1/default/banks"
_PAGE = 100
_WRITE_SECONDS = 300
# Hindsight skips a hit that does not fit and takes a worse one in its place, so the cut is made on our side.
_GENEROUS_TOKENS = 16_000
_QUERY_CHARS = 1500
_SHORTEST_QUERY = 20


class Refused(ReflectError):
    """Hindsight has understood the request, and sending the same again would not help."""


class Missing(Unavailable):
    """There is no such bank or document."""


class Client:
    """The requests that the mirror and recall make."""

    def __init__(self, settings: Hindsight, bank: str) -> None:
        try:
            self.url = checked_url(settings.url)
        except InvalidInput as error:
            raise InvalidInput(f"hindsight.url: {error}", error.remedy) from error
        self._settings, self._bank = settings, f"{_BANKS}/{quote(bank, safe='')}"
        self.connection = Connection(self.url, read_key(settings.api_key_env))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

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
        query = query[:_QUERY_CHARS]
        options = {
            "max_tokens": _GENEROUS_TOKENS,
            "tags": tags,
            "tags_match": "any_strict",
            **({"min_scores": {"semantic": 0}} if deep else {}),
        }
        while any(character.isalnum() for character in query):
            try:
                answer = self._ask("POST", f"{self._bank}/memories/recall", json={"query": query, **options})
                return self._objects(answer, "results")
            except Refused as error:
                # Its limit is a setting of the server's, 500 by default, and counts in the server's own tokens.
                if "too long" not in str(error).lower() or len(query) <= _SHORTEST_QUERY:
                    raise
                query = query[: len(query) * 2 // 3]
        return []

    def _objects(self, answer: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
        if not isinstance(found := answer.get(name), list) or not all(isinstance(each, dict) for each in found):
            raise Unavailable(f"{self.url} answered, but not as Hindsight does", "Check hindsight.url.")
        return found

    def _ask(self, method: str, path: str, *, slow: bool = False, **options: Any) -> dict[str, Any]:
        seconds = self._settings.timeout
        timeout = max(seconds, _WRITE_SECONDS) if slow else seconds
        try:
            reply = self.connection.request(method, path, timeout=timeout, connect=min(seconds, 3), **options)
        except Unreachable as error:
            raise Unavailable(f"Hindsight at {self.url} cannot be reached: {error}", error.remedy) from error
        answer = reply.json
        if not isinstance(answer, dict):
            problem = f"{self.url} answered {reply.status}, and not as Hindsight does"
            raise Unavailable(problem, "Check hindsight.url.")
        if reply.status == 200:
            return answer
        problem = f"Hindsight at {self.url} answered {reply.status}: {_cause(answer)}"
        if reply.status in (401, 403):
            raise Unavailable(problem, f"Put its key in the environment variable {self._settings.api_key_env}.")
        if reply.status == 404:
            raise Missing(problem)
        raise (Refused if reply.status in (400, 409, 413, 422) else Unavailable)(problem)


def _cause(answer: Mapping[str, Any]) -> str:
    """`detail` is a sentence, a list of faults or absent. A fault also repeats the input, which is left out."""
    detail = answer.get("detail") or answer.get("error") or answer.get("status") or "no cause given"
    if isinstance(detail, list):
        detail = "; ".join(
            f"{'.'.join(map(str, fault.get('loc', ())))}: {fault.get('msg')}" if isinstance(fault, dict) else str(fault)
            for fault in detail
        )
    return one_line(str(detail), 300)
