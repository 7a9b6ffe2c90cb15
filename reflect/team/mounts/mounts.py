"""Servers that are mounted like a team's knowledge base. No hook comes here: hooks read the mirrors."""

import os
import shutil
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from reflect.errors import Conflict, InvalidInput, NotFound, ReflectError
from reflect.http import checked_url
from reflect.model.dates import format_time, parse_time
from reflect.state import trust
from reflect.store import clock, kb_folders
from reflect.store.atomic import replace_atomically
from reflect.store.locks import Busy, locked
from reflect.store.settings.edit import set_personal
from reflect.team.mounts.mirror import LocalCopy
from reflect.team.mounts.outbox import Outbox, QueuedWrite
from reflect.team.mounts.server_client import Client, Refused, save_token, state_folder
from reflect.text.strings import count
from reflect.workspace import Workspace

FRESH_SECONDS = 30
_HURRIED_SECONDS, _PATIENT_SECONDS = 1.5, 60.0


@dataclass
class ServerSync:
    """What came of sending a server's outbox and refreshing its mirror."""

    url: str
    sent: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The server's answer to each write, by key."""
    refused: list[str] = field(default_factory=list)
    """The reason for each write that it would not take."""
    changed: int = 0
    """How many files of the mirror changed."""
    error: str = ""
    """Why it could not be finished."""


class Mounts:
    """Mounts and unmounts servers, keeps their local copies fresh, and writes to them through an outbox."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @property
    def urls(self) -> list[str]:
        """Those in the setting `team.kbs`."""
        return [name.rstrip("/") for name in self._workspace.store.settings.team.kbs if "://" in name]

    def add(self, url: str, token: str = "", *, dry_run: bool = False) -> dict[str, Any]:
        """Checks the token, keeps it, and fetches the notes. They are inert until `reflect trust URL`."""
        with closing(Client(url := checked_url(url), _PATIENT_SECONDS, token)) as client:
            caller = client.get("/api/whoami")[0]
        diff = self._set([*self._others(url), url], dry_run)
        if not dry_run:
            save_token(url, token)
        error = "" if dry_run else self._sync(url).error
        return {"url": url, "caller": caller, "error": error, "diff": diff, "dry_run": dry_run}

    def remove(self, url: str, *, discard: bool = False, dry_run: bool = False) -> dict[str, Any]:
        """Deletes its token, mirror and index here. With writes in the outbox, only if told to `discard` them."""
        if (writes := Outbox(url := self._chosen(url)).writes()) and not discard:
            remedy = "`reflect mount list` shows them, and --discard gives them up."
            raise Conflict(f"the outbox for {url} holds {count(len(writes), 'write')}", remedy)
        diff = self._set(self._others(url), dry_run)
        if not dry_run:
            mirror = trust.mirror_folder(url)
            for folder in (kb_folders.cache_folder(mirror), kb_folders.state_folder(mirror), state_folder(url), mirror):
                shutil.rmtree(folder, ignore_errors=True)
        return {"url": url, "diff": diff, "dry_run": dry_run}

    def status(self) -> list[dict[str, Any]]:
        """Each server's trust, last error and outbox. It asks no server."""
        return [
            {
                "url": url,
                "trusted": trust.mount("team", trust.mirror_folder(url)).trusted,
                "error": self._last(url)[1],
                "outbox": [vars(write) for write in Outbox(url).writes()],
                "outbox_folder": str(Outbox(url).folder),
            }
            for url in self.urls
        ]

    def sync(self) -> list[ServerSync]:
        """Sends what waits, and refreshes each mirror. A server that is down is no error, and stops no other."""
        return [self._sync(url) for url in self.urls]

    def refresh(self) -> list[str]:
        """Before a recall: a hurried `sync` of what has not been tried lately. Returns notices."""
        if not self.urls:
            return []
        notices, read = [], {mount.root for mount in self._workspace.mounts()}
        for url in (url for url in self.urls if os.path.realpath(trust.mirror_folder(url)) in read):
            tried, error = self._last(url)
            if not 0 <= time.time() - tried < FRESH_SECONDS:
                error = self._sync(url, hurried=True).error
            if error:
                notices.append(f"answered from the local copy: {error}")
        return notices

    def write(
        self, operation: str, body: Mapping[str, Any], *, to: str | None = None, dry_run: bool = False
    ) -> dict[str, Any]:
        """`remember`, `correct` or `forget`, with the body that the HTTP API takes. `queued` says that it waits."""
        if operation not in ("remember", "correct", "forget"):
            raise InvalidInput(f"{operation!r} is not remember, correct or forget")
        if operation != "forget" and not str(body.get("text", "")).strip():
            raise InvalidInput("the text is empty")
        url, write = self._chosen(to), QueuedWrite.new(operation, _dated(body))
        if dry_run:
            with closing(Client(url, _PATIENT_SECONDS)) as client:
                planned = client.post(f"/api/{operation}", {**write.body, "dry_run": True})
            return {**planned, "url": url, "queued": False, "error": ""}
        (outbox := Outbox(url)).put(write)
        done = self._sync(url)
        left = next((each for each in outbox.writes() if each.key == write.key), None)
        if left and left.refused:
            outbox.drop(left)  # Whoever wrote it is here to be told.
            raise Refused(left.refused, "Nothing was written.")
        return {**done.sent.get(write.key, {}), "url": url, "queued": left is not None, "error": done.error}

    def _sync(self, url: str, *, hurried: bool = False) -> ServerSync:
        """A `hurried` one waits for no other process, and leaves the rest for the next when its time is up."""
        try:
            with locked(state_folder(url) / "lock", f"talking to {url}", 0 if hurried else 600):
                done = _send_and_fetch(url, hurried)
                LocalCopy(url).show_unsent(filter(None, (write.as_note() for write in Outbox(url).writes())))
                replace_atomically(state_folder(url) / "last", done.error.encode("utf-8", "replace"), durable=False)
        except Busy as busy:
            return ServerSync(url, error="" if hurried else str(busy))
        return done

    def _last(self, url: str) -> tuple[float, str]:
        """When the server was last tried, and what went wrong."""
        try:
            with open(f"{trust.mirror_folder(url)}.state/last", encoding="utf-8", errors="replace") as file:
                return os.fstat(file.fileno()).st_mtime, file.read()
        except FileNotFoundError:
            return 0, ""

    def _chosen(self, url: str | None) -> str:
        found = [each for each in self.urls if url is None or each == url.strip().rstrip("/")]
        if not found:
            cause = f"{url} is not mounted" if url else "no server is mounted"
            raise NotFound(cause, "`reflect mount add URL` mounts one.")
        if len(set(found)) > 1:
            raise InvalidInput("several servers are mounted", "Name one with --to URL.")
        return found[0]

    def _others(self, url: str) -> list[str]:
        return [name for name in self._workspace.store.settings.team.kbs if name.rstrip("/") != url]

    def _set(self, names: list[str], dry_run: bool) -> str:
        diff = set_personal("team.kbs", names or None, dry_run=dry_run)
        if not dry_run:
            self._workspace.store.settings.team.kbs = tuple(names)
        return diff


def _send_and_fetch(url: str, hurried: bool) -> ServerSync:
    done, deadline = ServerSync(url), time.monotonic() + _HURRIED_SECONDS if hurried else float("inf")
    try:
        with closing(Client(url, _HURRIED_SECONDS if hurried else _PATIENT_SECONDS)) as client:
            try:
                for write, answer in Outbox(url).send(client):
                    if write.refused:
                        done.refused.append(write.refused)
                    else:
                        done.sent[write.key] = answer
                    if time.monotonic() > deadline:
                        break
            except ReflectError as error:  # A server that takes no writes may still give its notes.
                done.error = str(error)
            done.changed = LocalCopy(url).refresh(client, deadline)
    except ReflectError as error:
        done.error = str(error)
    return done


def _dated(body: Mapping[str, Any]) -> dict[str, Any]:
    """A date such as yesterday is meant from now, not from when the server comes back."""
    given = {name: value for name, value in body.items() if value not in (None, (), [])}
    if "occurred_at" in given:
        given["occurred_at"] = format_time(parse_time(given["occurred_at"], now=clock.now()))
    return given
