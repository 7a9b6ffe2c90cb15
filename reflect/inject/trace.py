"""An injection as local state keeps it: a `shown` event for each note, and a trace in the shape of a recall's."""

from collections.abc import Mapping
from typing import Any

from reflect.inject.block import Block
from reflect.model.dates import format_time
from reflect.recall.trace import new_trace_id, storable
from reflect.state.activity import Activity, Event
from reflect.store import clock
from reflect.text.strings import estimate_tokens

_UNRANKED: Mapping[str, Any] = {"ranks": {}, "similarity": None, "boosts": {}}
_UNSEARCHED: Mapping[str, Any] = {
    "query": "",
    "plan": "start",
    "parsed": {},
    "scope": {},
    "candidates": {},
    "milliseconds": {},
    "settings": {},
}


def record(root: str, block: Block, search: Mapping[str, Any], moment: str, where: Event) -> str:
    """`search` explains the search behind the block, if there was one. `where` has the session, host and project."""
    trace, total = new_trace_id(), estimate_tokens(block.text)
    tokens = [estimate_tokens(item.line) for item in block.items]
    if tokens:
        tokens[0] += total - sum(tokens)  # The wrapper's, so that the events add up to what the agent was given.
    found = {result["id"]: result for result in search.get("results", ())}
    results: list[dict[str, Any]] = [
        {
            **_UNRANKED,
            "score": round(item.score, 4),
            "parts": {name: round(value, 4) for name, value in item.reasons.items()},
            **found.get(item.id, {}),
            "id": item.id,
            "origin": item.origin,
            "tokens": spent,
        }
        for item, spent in zip(block.items, tokens, strict=True)
    ]
    explanation = {
        **_UNSEARCHED,
        **search,
        "id": trace,
        "at": format_time(clock.now()),
        "results": results,
        "tokens": total,
        "dropped": {**search.get("dropped", {}), **block.dropped},
        "injected": {"at": moment, "host": where.host, "session": where.session},
    }
    events = [where._replace(note=each["id"], tokens=each["tokens"], trace=trace, detail=moment) for each in results]
    Activity(root, timeout=0.1).record(events, storable(explanation))
    return trace
