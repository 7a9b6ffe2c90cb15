"""A local copy of what a mounted server lets one see. Recall, hooks and guards read only that."""

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from reflect.errors import Unavailable
from reflect.state import trust
from reflect.store import home
from reflect.store.atomic import replace_atomically
from reflect.store.change import read_inside
from reflect.store.formats import current_format
from reflect.store.json_state import read_json, write_json
from reflect.store.notes import layout
from reflect.team.mounts.server_client import Client, state_folder

UNSENT = "memories/unsent.jsonl"
_FILES_AT_ONCE = 32


class LocalCopy:
    """One server's copy, with the version of each file that it holds. Whoever changes it holds the mount's lock."""

    def __init__(self, url: str) -> None:
        self.root = Path(trust.mirror_folder(url))
        self._record = state_folder(url) / "mirror.json"

    def refresh(self, client: Client, deadline: float = float("inf")) -> int:
        """Returns how many files changed. Past the `deadline` it stops, and the next refresh goes on from there."""
        self._prepare()
        present = layout.scan(str(self.root)).keys() - {UNSENT}
        tag, held = self._load()
        answer, tag = client.get("/api/mirror", tag if present == held.keys() else "")
        if answer is None:
            return 0
        versions = self._checked(answer.get("versions"), client)
        for path in (gone := present - versions.keys()):
            (self.root / path).unlink()
        held = {path: held[path] for path in held.keys() & present if held[path] == versions.get(path)}
        wanted = sorted(versions.keys() - held.keys())
        for start in range(0, len(wanted), _FILES_AT_ONCE):
            paths = wanted[start : start + _FILES_AT_ONCE]
            texts = self._checked(client.post("/api/mirror/files", {"paths": paths}).get("files"), client)
            for path in texts.keys() & paths:
                replace_atomically(self.root / path, texts[path].encode("utf-8", "replace"), durable=False)
                held[path] = versions[path]
            self._save("", held)
            if time.monotonic() > deadline:
                break
        self._save(tag if held == versions else "", held)
        return len(gone) + len(held.keys() & wanted)

    def show_unsent(self, notes: Iterable[Mapping[str, Any]]) -> None:
        """So that what waits in the outbox is recalled here meanwhile."""
        self._prepare()
        data = "".join(json.dumps(note) + "\n" for note in notes).encode()
        if data != (read_inside(self.root, UNSENT) or b""):
            replace_atomically(self.root / UNSENT, data, durable=False)

    def _prepare(self) -> None:
        if not home.is_knowledge_base(home.make_private(str(self.root))):
            replace_atomically(self.root / "reflect.toml", f"format = {current_format()}\n".encode())

    def _checked(self, files: object, client: Client) -> dict[str, str]:
        """A server chooses these paths, and so they may only be those of notes inside the mirror."""
        if not isinstance(files, dict) or not all(isinstance(text, str) for text in files.values()):
            raise Unavailable(f"{client.url} does not answer as a reflect server does")
        for path in files:
            if layout.kind_of(path) in (None, "ledger") or path.startswith("/") or set(path) & set("\\:\0"):
                raise Unavailable(f"{client.url} sent {path!r}, which is no path of a note")
        return files

    def _load(self) -> tuple[str, dict[str, str]]:
        try:
            tag, held = read_json(self._record)
            return str(tag), dict(held)
        except (ValueError, TypeError):
            return "", {}

    def _save(self, tag: str, held: Mapping[str, str]) -> None:
        write_json(self._record, [tag, held])
