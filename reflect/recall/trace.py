"""Why a recall gave what it gave, in a form that can be stored and shown."""

from collections.abc import Mapping, Sequence
from typing import Any

from reflect.errors import NotFound, Unavailable
from reflect.model.dates import format_time
from reflect.recall.fusion import Ranks
from reflect.recall.query import Query
from reflect.recall.ranking import Ranking
from reflect.recall.request import Hit, Recall, Request
from reflect.recall.selection import Pick
from reflect.state.activity import Activity, Event
from reflect.store import clock
from reflect.store.redaction.redact import redact_fields
from reflect.store.settings import Settings
from reflect.text.strings import estimate_tokens

_RETRIEVERS = ("keywords", "vectors", "graph", "time", "labels", "type", "author", "suggested")


def explain(
    trace: str,
    request: Request,
    query: Query,
    ranking: Ranking,
    picks: Sequence[Pick],
    hits: Sequence[Hit],
    dropped: Mapping[str, str],
    settings: Settings,
) -> dict[str, Any]:
    """The trace of one recall, as `--explain` and `reflect trace` give it."""
    by_retriever = {name: Ranks(ranking.candidates, name) for name in _RETRIEVERS}
    picked = {id(pick.note): pick for pick in picks}

    def result(hit: Hit) -> dict[str, Any]:
        pick = picked[id(hit.note)]
        candidate = pick.best
        return {
            "id": hit.id,
            "origin": hit.origin,
            "score": round(hit.score, 4),
            "ranks": {name: ranks.of(candidate) for name, ranks in by_retriever.items() if name in candidate.scores},
            "similarity": hit.similarity and round(hit.similarity, 3),
            "parts": _rounded(candidate.parts),
            "boosts": _rounded(pick.boosts),
            "tokens": estimate_tokens(hit.text),
        }

    scope = {name: value for name, value in vars(request.scope).items() if value and value != (None, None)}
    scope.pop("outside_projects", None)
    return {
        "id": trace,
        "at": format_time(clock.now()),
        "query": request.query,
        "plan": query.plan,
        "parsed": query.to_json(),
        "scope": {
            name: [*map(str, value)] if isinstance(value, tuple) else str(value) for name, value in scope.items()
        },
        "candidates": {name: len(ranks) for name, ranks in by_retriever.items() if ranks},
        "results": [result(hit) for hit in hits],
        "dropped": dict(dropped),
        "tokens": sum(estimate_tokens(hit.text) for hit in hits),
        "milliseconds": ranking.milliseconds,
        "settings": {
            "limit": request.limit,
            "budget": request.budget,
            "max_tokens": request.max_tokens,
            "fusion": settings.recall.fusion,
            "keywords": settings.index.keywords,
            "model": settings.embedding.model if by_retriever["vectors"] else None,
            "similarity_floor": ranking.floor if by_retriever["vectors"] else None,
            "rerank": settings.recall.rerank_model if request.rerank else None,
        },
    }


def storable(explanation: Mapping[str, Any]) -> dict[str, Any]:
    """Without secrets. The parsed form of a query that held one has it in pieces, which no detector would know."""
    asked = redact_fields({name: explanation[name] for name in ("query", "scope") if name in explanation})
    return {**explanation, **asked, **({} if asked["query"] == explanation["query"] else {"parsed": {}})}


def keep(root: str, recall: Recall, session: str = "") -> str | None:
    """Stores the trace and counts each result as used. Returns a notice if the local state cannot be written."""
    events = [
        Event("recalled", hit.id, session, tokens=estimate_tokens(hit.text), trace=recall.trace)
        for hit in recall.results
    ]
    try:
        Activity(root, timeout=2).record(events, storable(recall.explanation))
    except (Unavailable, OSError) as error:
        return f"the trace was not kept: {error}"
    return None


def kept_trace(root: str, trace_id: str | None) -> dict[str, Any]:
    """The explanation of one recall or injection, by default the latest."""
    activity = Activity(root)
    found = activity.trace(trace_id) if trace_id else next(iter(activity.traces(1)), None)
    if not found:
        remedy = "Traces are local to this machine, and the oldest are dropped."
        raise NotFound(f"there is no trace {trace_id or 'yet'}", remedy)
    return found


def _rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in values.items()}
