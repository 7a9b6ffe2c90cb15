"""Recall with Hindsight: as a shadow that is only measured, or as one more retriever."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reflect.errors import ReflectError, Unavailable
from reflect.hindsight.mirror import Mirror
from reflect.hindsight.shadow import ShadowLog
from reflect.index.source import Source
from reflect.recall.request import Recall, Request
from reflect.recall.search import search
from reflect.state import watcher_client
from reflect.store.redaction.redact import redact
from reflect.workspace import Workspace

log = logging.getLogger("reflect")
_SUGGESTED = 30
_REST_SECONDS = 30
_BRIEFLY = 0.05
"""How many seconds a recall waits for the local state."""


def search_with_hindsight(workspace: Workspace, sources: Sequence[Source], request: Request) -> Recall:
    """Recall in `shadow` or `hybrid` mode. Whatever has to be sent is left to a process of its own."""
    shadow = workspace.store.settings.hindsight.mode == "shadow"
    found = search(sources, request) if shadow else search_hybrid(workspace, sources, request)
    try:
        shadowed = ShadowLog(str(workspace.root), _BRIEFLY)
        if repeat := shadow and bool(request.query.strip()):
            shadowed.add(_asked(request, found))
        if (repeat or Mirror(workspace.index, _BRIEFLY).due()) and shadowed.claim():
            # Anyone on the machine can read a command line, and that address may hold a password.
            settings = {
                name: value for name, value in workspace.store.overrides.items() if name != "index.postgres_url"
            }
            watcher_client.detach("--kb", str(workspace.root), "hindsight", "work", json.dumps(settings, default=str))
    except (ReflectError, OSError) as error:  # A shadow may not change an answer, even by a notice.
        log.info("Hindsight was not told of this query: %s", error)
    return found


def search_hybrid(workspace: Workspace, sources: Sequence[Source], request: Request) -> Recall:
    """Our own search, with Hindsight's best as one more vote. Without them, and a notice, if it cannot be asked."""
    if not request.query.strip():
        return search(sources, request)
    try:
        suggested, milliseconds = _suggestions(Mirror(workspace.index, 2), request)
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
