"""Writes for a mounted server, kept on disk until it has acknowledged them."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from reflect.store.atomic import replace_atomically
from reflect.store.redaction import redact_fields
from reflect.team.server_client import Client, Refused, state_folder


@dataclass(frozen=True)
class Letter:
    key: str
    """Sorts by the time of writing."""
    operation: str
    """`remember`, `correct` or `forget`. The server does none of them twice."""
    body: dict[str, Any]
    refused: str = ""
    """Why the server will not take it. It is then kept, and not sent again."""

    @classmethod
    def new(cls, operation: str, body: Mapping[str, Any]) -> "Letter":
        key = f"{time.time_ns():020}-{os.urandom(4).hex()}"
        safe = redact_fields(json.loads(json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")))
        if operation == "remember":
            safe["source"] = {**safe.get("source", {}), "request": key}
        return cls(key, operation, safe)

    def as_note(self) -> dict[str, Any] | None:
        if self.refused or self.operation == "forget":
            return None
        replaces = {"supersedes": [self.body["id"]]} if self.operation == "correct" else {}
        return {**self.body, **replaces, "id": f"unsent-{self.key[-8:]}"}


class Outbox:
    """One file a letter, so adding one needs no lock."""

    def __init__(self, url: str) -> None:
        self.folder = state_folder(url) / "outbox"

    def put(self, letter: Letter) -> None:
        replace_atomically(self.folder / f"{letter.key}.json", json.dumps(asdict(letter)).encode())

    def letters(self) -> list[Letter]:
        found = []
        for file in sorted(self.folder.glob("*.json")):
            try:
                found.append(Letter(**json.loads(file.read_bytes())))
            except FileNotFoundError:
                continue  # Sent at this moment.
            except (ValueError, TypeError) as error:
                found.append(Letter(file.stem, "", {}, f"{file} cannot be read: {error}"))
        return found

    def drop(self, letter: Letter) -> None:
        (self.folder / f"{letter.key}.json").unlink(missing_ok=True)

    def send(self, client: Client) -> Iterator[tuple[Letter, dict[str, Any]]]:
        """Oldest first, each with the server's answer. `Unavailable` leaves that one and the later ones waiting."""
        for letter in (letter for letter in self.letters() if not letter.refused):
            try:
                answer = client.post(f"/api/{letter.operation}", letter.body)
            except Refused as error:
                self.put(refused := replace(letter, refused=str(error)))
                yield refused, {}
            else:
                self.drop(letter)
                yield letter, answer
