"""Hindsight beside a knowledge base: as a shadow that is only measured, or as one more retriever."""

import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from reflect.api.opened import Opened
from reflect.errors import InvalidInput, ReflectError, Unavailable
from reflect.hindsight.mirror import Mirror, Synced
from reflect.hindsight.shadow import ShadowLog
from reflect.recall.request import Recall, Request
from reflect.recall.search import search
from reflect.recall.source import Source
from reflect.reports.doctor.finding import Finding
from reflect.state import watcher_client
from reflect.store.locks import Busy, locked
from reflect.store.redaction.redact import redact
from reflect.text.strings import count

log = logging.getLogger("reflect")
_SUGGESTED = 30
_REST_SECONDS = 30
_BRIEFLY = 0.05
"""How many seconds a recall waits for the local state."""


def search_with_hindsight(kb: Opened, sources: Sequence[Source], request: Request) -> Recall:
    """Recall in `shadow` or `hybrid` mode. Whatever has to be sent is left to a process of its own."""
    shadow = kb.store.settings.hindsight.mode == "shadow"
    found = search(sources, request) if shadow else search_hybrid(kb, sources, request)
    try:
        shadowed = ShadowLog(str(kb.root), _BRIEFLY)
        if repeat := shadow and bool(request.query.strip()):
            shadowed.add(_asked(request, found))
        if (repeat or Mirror(kb.index, _BRIEFLY).due()) and shadowed.claim():
            # Anyone on the machine can read a command line, and that address may hold a password.
            settings = {name: value for name, value in kb.store.overrides.items() if name != "index.postgres_url"}
            watcher_client.detach("--kb", str(kb.root), "hindsight", "work", json.dumps(settings, default=str))
    except (ReflectError, OSError) as error:  # A shadow may not change an answer, even by a notice.
        log.info("Hindsight was not told of this query: %s", error)
    return found


def search_hybrid(kb: Opened, sources: Sequence[Source], request: Request) -> Recall:
    """Our own search, with Hindsight's best as one more vote. Without them, and a notice, if it cannot be asked."""
    if not request.query.strip():
        return search(sources, request)
    try:
        suggested, milliseconds = _suggestions(Mirror(kb.index, 2), request)
    except (ReflectError, OSError) as error:
        found = search(sources, request)
        explanation = {**found.explanation, "hindsight": {"answered": False}}
        return replace(found, explanation=explanation, notices=(*found.notices, f"answered without Hindsight: {error}"))
    found = search(sources, replace(request, suggested=suggested))
    told = {"answered": True, "suggested": len(suggested), "milliseconds": milliseconds}
    return replace(found, explanation={**found.explanation, "hindsight": told})


def _suggestions(mirror: Mirror, request: Request) -> tuple[tuple[str, ...], float]:
    marks = mirror.queue.marks()
    if 0 < float(marks.get("resting") or 0) - time.time() <= _REST_SECONDS:
        raise Unavailable(marks["resting_after"])
    try:
        found, milliseconds = mirror.search(request.query, request.scope.projects)
    except Unavailable as error:  # Or each recall would wait out the whole time-out again.
        mirror.queue.mark(error=str(error), resting_after=str(error), resting=str(time.time() + _REST_SECONDS))
        raise
    return tuple(mirror.allowed(found, request.scope)[: max(_SUGGESTED, request.limit)]), milliseconds


def _asked(request: Request, found: Recall) -> dict[str, Any]:
    return {
        "trace": found.trace,
        "at": found.explanation["at"],
        "query": redact(request.query),
        "projects": request.scope.projects,
        "limit": request.limit,
        "results": [hit.id for hit in found.results],
        "tokens": found.tokens,
        "milliseconds": found.explanation["milliseconds"]["total"],
    }


class Hindsight:
    def __init__(self, kb: Opened) -> None:
        self._kb = kb
        self._settings = kb.store.settings.hindsight
        self._log = ShadowLog(str(kb.root))

    def mirror(self) -> Mirror:
        """Only once the person has chosen a mode, because until then nothing may be sent."""
        if self._settings.mode == "off":
            raise InvalidInput("hindsight.mode is off", "Run `reflect config set hindsight.mode shadow`.")
        return Mirror(self._kb.readable())

    def sync(self, *, reconcile: bool = False, dry_run: bool = False) -> Synced:
        """Sends what has changed. `reconcile` first checks every document against the bank's own list."""
        mirror = self.mirror()
        if dry_run:
            return mirror.preview(reconcile=reconcile)
        done = mirror.sync(reconcile=reconcile)
        mirror.queue.mark(resting="")
        return done

    def clear(self, *, dry_run: bool = False) -> Synced:
        """Deletes this knowledge base's notes from the bank, in any mode."""
        return Mirror(self._kb.readable()).clear(dry_run=dry_run)

    def shadowed(self, limit: int = 20) -> list[dict[str, Any]]:
        """The queries that were repeated in Hindsight, newest first, with both answers."""
        return self._log.entries(limit)

    def catch_up(self) -> None:
        """Sends what has changed and repeats the queries that wait, unless another process is at it."""
        if self._settings.mode == "off":
            return
        with suppress(Busy), locked(self._kb.store.state_folder / "hindsight.lock", "mirroring", 0):
            if (mirror := self.mirror()).due():
                mirror.sync()
            try:
                self._log.replay(mirror)
            except Unavailable as error:
                mirror.queue.mark(error=str(error))
                raise

    def work(self) -> None:
        """What a recall starts in the background. After a failure it keeps its lease, which spaces the retries."""
        with suppress(Busy), locked(self._kb.store.state_folder / "hindsight.lock", "mirroring", 5):
            while self._settings.mode != "off":
                self.catch_up()
                self._log.release()
                # What came in while we held the lease started no worker of its own.
                if not ((self._log.waiting() or self.mirror().due()) and self._log.claim()):
                    return

    def status(self) -> dict[str, Any]:
        """Asks the server too, unless the mode is off."""
        mirror = Mirror(self._kb.readable())
        status: dict[str, Any] = {"mode": self._settings.mode, "url": self._settings.url, "bank": mirror.bank}
        if self._settings.mode == "off":
            return status
        try:
            with mirror.client() as client:
                status["version"] = client.check()
        except ReflectError as error:
            status |= {"error": str(error), "remedy": error.remedy}
        documents, held, marks = mirror.documents(), mirror.queue.held(), mirror.queue.marks()
        mirrored = sum(held.get(name) == document.revision for name, document in documents.items())
        return status | {
            "mirrored": mirrored,
            "waiting": len(documents.keys() | held.keys()) - mirrored,
            "refused": mirror.refusals(documents),
            "reconciled": marks.get("reconciled") or None,
            "last_failure": marks.get("error") or None,
            "queries_waiting": self._log.waiting(),
        }


def catch_up(kb: Opened) -> None:
    """The watcher's chore. An outage is no fault of the watcher's: `findings` reports it for as long as it lasts."""
    with suppress(Unavailable):
        Hindsight(kb).catch_up()


def findings(kb: Opened) -> Iterator[Finding]:
    if kb.store.settings.hindsight.mode == "off":
        return
    status, retry = Hindsight(kb).status(), "`reflect hindsight sync` tries again."
    summary = f"{status['mode']} mode, bank {status['bank']}: {status['mirrored']:,} mirrored"
    summary += f", {status['waiting']:,} waiting"
    if "error" in status:
        yield Finding("hindsight", "warning", f"{status['error']} ({summary})", status["remedy"])
    elif status["last_failure"]:
        yield Finding("hindsight", "warning", f"the last attempt failed: {status['last_failure']} ({summary})", retry)
    else:
        yield Finding("hindsight", "ok", summary)
    if refused := status["refused"]:
        name, why = next(iter(refused.items()))
        message = f"{count(len(refused), 'note')} refused, such as {name}: {why}"
        yield Finding("hindsight", "warning", message, "Edit the note, or run `reflect hindsight reconcile`.")
