"""Writes for a mounted server, kept on disk until it has acknowledged them."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from reflect.store.json_state import write_json
from reflect.store.redaction.redact import redact_fields
from reflect.team.mounts.server_client import Client, Refused, state_folder


@dataclass(frozen=True)
class QueuedWrite:
    """One request for a mounted server."""

    key: str
    """Sorts by the time of writing."""
    operation: str
    """`remember`, `correct` or `forget`. The server does none of them twice."""
    body: dict[str, Any]
    refused: str = ""
    """Why the server will not take it. It is then kept, and not sent again."""

    @classmethod
    def new(cls, operation: str, body: Mapping[str, Any]) -> "QueuedWrite":
        """Redacted, and with a key by which the server knows a memory that is sent again."""
        key = f"{time.time_ns():020}-{os.urandom(4).hex()}"
        safe = redact_fields(json.loads(json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")))
        if operation == "remember":
            safe["source"] = {**safe.get("source", {}), "request": key}
        return cls(key, operation, safe)

    def as_note(self) -> dict[str, Any] | None:
        """What recall shows in its place until it has been sent."""
        if self.refused or self.operation == "forget":
            return None
        replaces = {"supersedes": [self.body["id"]]} if self.operation == "correct" else {}
        return {**self.body, **replaces, "id": f"unsent-{self.key[-8:]}"}


class Outbox:
    """One file for each write, so adding one needs no lock."""

    def __init__(self, url: str) -> None:
        self.folder = state_folder(url) / "outbox"

    def put(self, write: QueuedWrite) -> None:
        """Saves it durably."""
        write_json(self.folder / f"{write.key}.json", asdict(write), durable=True)

    def writes(self) -> list[QueuedWrite]:
        """Oldest first. A file that cannot be read counts as refused."""
        found = []
        for file in sorted(self.folder.glob("*.json")):
            try:
                found.append(QueuedWrite(**json.loads(file.read_bytes())))
            except FileNotFoundError:
                continue  # Sent at this moment.
            except (ValueError, TypeError) as error:
                found.append(QueuedWrite(file.stem, "", {}, f"{file} cannot be read: {error}"))
        return found

    def drop(self, write: QueuedWrite) -> None:
        """Deletes it."""
        (self.folder / f"{write.key}.json").unlink(missing_ok=True)

    def send(self, client: Client) -> Iterator[tuple[QueuedWrite, dict[str, Any]]]:
        """Oldest first, each with the server's answer. `Unavailable` leaves that one and the later ones waiting."""
        for write in (write for write in self.writes() if not write.refused):
            try:
                answer = client.post(f"/api/{write.operation}", write.body)
            except Refused as error:
                self.put(refused := replace(write, refused=str(error)))
                yield refused, {}
            else:
                self.drop(write)
                yield write, answer
