"""An injection as local state keeps it: its exact text, in a trace shaped like a recall's. Import-light."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from reflect.inject.block import Block
from reflect.model.dates import format_time
from reflect.state.activity import Activity, Event, new_trace_id
from reflect.store import clock
from reflect.text.strings import estimate_tokens

_UNRANKED: Mapping[str, Any] = {"ranks": {}, "similarity": None, "boosts": {}}
_UNSEARCHED: Mapping[str, Any] = {
    "query": "",
    "parsed": {},
    "scope": {},
    "candidates": {},
    "milliseconds": {},
    "settings": {},
}


class Given(NamedTuple):
    """A block, the moment that it was made for, and the explanation of the search behind it."""

    moment: str
    block: Block
    search: Mapping[str, Any] = {}


def record(root: str, text: str, given: Sequence[Given], where: Event) -> None:
    """One answer of a hook, whose `text` may be empty. `where` has the session, host and project.

    Each note gets a `shown` event. An answer without one gets a `passed` event, so that its session leads to it.
    """
    trace, moments = new_trace_id(), " and ".join(each.moment for each in given)
    search = given[-1].search
    results = [(each.moment, result) for each in given for result in _results(each)]
    explanation = {
        **_UNSEARCHED,
        "plan": given[-1].moment,
        **search,
        "id": trace,
        "at": format_time(clock.now()),
        "results": [result for _, result in results],
        "tokens": estimate_tokens(text),
        "dropped": _left_out(given),
        "injected": {"at": moments, "host": where.host, "session": where.session, "text": text},
    }
    events = [
        where._replace(kind="shown", note=result["id"], tokens=result["tokens"], trace=trace, detail=moment)
        for moment, result in results
    ]
    if explanation["query"]:
        from reflect.recall.trace import storable

        explanation = storable(explanation)
    passed = where._replace(kind="passed", tokens=estimate_tokens(text), trace=trace, detail=moments)
    Activity(root, timeout=0.1).record(events or [passed], explanation)


def _results(given: Given) -> list[dict[str, Any]]:
    items = given.block.items
    tokens = [estimate_tokens(item.line) for item in items]
    if tokens:
        # The wrapper's, so that the events add up to what the agent was given.
        tokens[0] += estimate_tokens(given.block.text) - sum(tokens)
    searched = {result["id"]: result for result in given.search.get("results", ())}
    return [
        {
            **_UNRANKED,
            "score": round(item.score, 4),
            "parts": {name: round(value, 4) for name, value in item.reasons.items()},
            **(searched.get(item.id, {}) if "relevance" in item.reasons else {}),
            "id": item.id,
            "origin": item.origin,
            "tokens": spent,
        }
        for item, spent in zip(items, tokens, strict=True)
    ]


def _left_out(given: Sequence[Given]) -> dict[str, str]:
    dropped: dict[str, str] = {}
    for each in given:
        dropped |= {**each.search.get("dropped", {}), **each.block.dropped}
    shown = {item.id for each in given for item in each.block.items}
    return {note_id: why for note_id, why in dropped.items() if note_id not in shown}
