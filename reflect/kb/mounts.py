"""Servers that are mounted like a team's knowledge base. No hook comes here: hooks read the mirrors."""

import os
import shutil
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from reflect.errors import Conflict, InvalidInput, NotFound, ReflectError
from reflect.store import home, trust
from reflect.store.locks import Busy, locked

if TYPE_CHECKING:
    from reflect.kb.opened import Opened

FRESH_SECONDS = 30
_HURRIED, _PATIENT = 1.5, 60.0


@dataclass
class Exchange:
    """What came of sending a server's outbox and refreshing its mirror."""

    url: str
    sent: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The server's answer to each letter, by key."""
    changed: int = 0
    trouble: str = ""


class Mounts:
    def __init__(self, kb: "Opened") -> None:
        self._kb = kb

    @property
    def urls(self) -> list[str]:
        return [name.rstrip("/") for name in self._kb.store.settings.team.kbs if "://" in name]

    def add(self, url: str, token: str = "", *, dry_run: bool = False) -> dict[str, Any]:
        """Checks the token, keeps it, and fetches the notes. They are inert until `reflect trust URL`."""
        from reflect.team.server_client import Client, checked_url, save_token

        with closing(Client(url := checked_url(url), _PATIENT, token)) as client:
            caller = client.get("/api/whoami")[0]
        others = [name for name in self._kb.store.settings.team.kbs if name.rstrip("/") != url]
        diff = self._set([*others, url], dry_run)
        if not dry_run:
            save_token(url, token)
        trouble = "" if dry_run else self._exchange(url, _PATIENT).trouble
        return {"url": url, "caller": caller, "trouble": trouble, "diff": diff, "dry_run": dry_run}

    def remove(self, url: str, *, discard: bool = False, dry_run: bool = False) -> dict[str, Any]:
        """Deletes its token, mirror and index here. With letters in the outbox, only if told to `discard` them."""
        from reflect.team.outbox import Outbox
        from reflect.team.server_client import state_folder

        if (letters := Outbox(url := self._chosen(url)).letters()) and not discard:
            remedy = "`reflect mount list` shows them, and --discard gives them up."
            raise Conflict(f"{len(letters)} writes have not reached {url}", remedy)
        diff = self._set([name for name in self._kb.store.settings.team.kbs if name.rstrip("/") != url], dry_run)
        mirror = trust.mirror_folder(url)
        for folder in (
            () if dry_run else (home.cache_folder(mirror), home.state_folder(mirror), state_folder(url), mirror)
        ):
            shutil.rmtree(folder, ignore_errors=True)
        return {"url": url, "diff": diff, "dry_run": dry_run}

    def status(self) -> list[dict[str, Any]]:
        """Asks no server."""
        from reflect.team.outbox import Outbox

        return [
            {
                "url": url,
                "trusted": trust.mount("team", trust.mirror_folder(url)).trusted,
                "trouble": self._last(url)[1],
                "outbox": [vars(letter) for letter in Outbox(url).letters()],
                "outbox_folder": str(Outbox(url).folder),
            }
            for url in self.urls
        ]

    def sync(self) -> list[Exchange]:
        """Sends what waits, and refreshes each mirror. A server that is down is no error, and stops no other."""
        return [self._exchange(url, _PATIENT) for url in self.urls]

    def refresh(self) -> list[str]:
        """Before a recall: a hurried `sync` of what has not been tried lately. Returns notices."""
        notices, read = [], {mount.root for mount in self._kb.mounts()} if self.urls else set()
        for url in (url for url in self.urls if os.path.realpath(trust.mirror_folder(url)) in read):
            tried, trouble = self._last(url)
            if not 0 <= time.time() - tried < FRESH_SECONDS:
                trouble = self._exchange(url, _HURRIED).trouble
            notices += [f"answered from the local copy: {trouble}"] * bool(trouble)
        return notices

    def write(
        self, operation: str, body: Mapping[str, Any], *, to: str | None = None, dry_run: bool = False
    ) -> dict[str, Any]:
        """`remember`, `correct` or `forget`, with the body that the HTTP API takes. `queued` says that it waits."""
        from reflect.team.outbox import Letter, Outbox
        from reflect.team.server_client import Client, Refused

        if operation not in ("remember", "correct", "forget"):
            raise InvalidInput(f"{operation!r} is not remember, correct or forget")
        if operation != "forget" and not str(body.get("text", "")).strip():
            raise InvalidInput("the text is empty")
        url, letter = self._chosen(to), Letter.new(operation, _dated(body))
        if dry_run:
            with closing(Client(url, _PATIENT)) as client:
                return {**client.post(f"/api/{operation}", {**letter.body, "dry_run": True}), "queued": False}
        (outbox := Outbox(url)).put(letter)
        done = self._exchange(url, _PATIENT)
        left = next((each for each in outbox.letters() if each.key == letter.key), None)
        if left and left.refused:
            outbox.drop(left)  # Whoever wrote it is here to be told.
            raise Refused(left.refused, "Nothing was written.")
        return {**done.sent.get(letter.key, {}), "url": url, "queued": left is not None, "trouble": done.trouble}

    def _exchange(self, url: str, patience: float) -> Exchange:
        from reflect.store.atomic import replace_atomically
        from reflect.team.mirror import Mirror
        from reflect.team.outbox import Outbox
        from reflect.team.server_client import Client, state_folder

        done, mirror, outbox, hurried = Exchange(url), Mirror(url), Outbox(url), patience == _HURRIED
        deadline = time.monotonic() + patience if hurried else float("inf")
        try:
            with locked(state_folder(url) / "lock", f"talking to {url}", 0 if hurried else 600):
                try:
                    with closing(Client(url, patience)) as client:
                        try:
                            for letter, answer in outbox.send(client):
                                done.sent |= {} if letter.refused else {letter.key: answer}
                                if time.monotonic() > deadline:
                                    break
                        except ReflectError as error:  # A server that takes no writes may still give its notes.
                            done.trouble = str(error)
                        done.changed = mirror.refresh(client, deadline)
                except ReflectError as error:
                    done.trouble = str(error)
                mirror.show_unsent(filter(None, (letter.as_note() for letter in outbox.letters())))
                replace_atomically(state_folder(url) / "last", done.trouble.encode("utf-8", "replace"), durable=False)
        except Busy as error:
            done.trouble = "" if hurried else str(error)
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
            raise NotFound(
                f"{url or 'no server'} is {'not ' * bool(url)}mounted", "`reflect mount add URL` mounts one."
            )
        if len(set(found)) > 1:
            raise InvalidInput("several servers are mounted", "Name one with --to URL.")
        return found[0]

    def _set(self, names: list[str], dry_run: bool) -> str:
        from reflect.store.settings.edit import set_personal

        diff = set_personal("team.kbs", names or None, dry_run=dry_run)
        if not dry_run:
            self._kb.store.settings.team.kbs = tuple(names)
        return diff


def _dated(body: Mapping[str, Any]) -> dict[str, Any]:
    """A date such as yesterday is meant from now, not from when the server comes back."""
    from reflect.model.dates import format_time, parse_time
    from reflect.store import clock

    given = {name: value for name, value in body.items() if value not in (None, (), [])}
    if "occurred_at" in given:
        given["occurred_at"] = format_time(parse_time(given["occurred_at"], now=clock.now()))
    return given
