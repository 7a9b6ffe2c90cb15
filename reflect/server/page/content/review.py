"""The review's cards, and what the person needs to decide one."""

from collections.abc import Sequence
from typing import Any

from reflect.learn.review.card import Card, brief
from reflect.learn.review.verdict import Verdict
from reflect.server.access import CallerView
from reflect.server.page.content.notes import shortened
from reflect.server.page.markdown import tree

_NEAREST = 8


def queue(view: CallerView, limit: int, without: Sequence[str]) -> dict[str, Any]:
    """The first cards apart from some, and how many wait after them."""
    first, total = view.cards(limit, set(without))
    return {"cards": [_shown(card) for card in first], "rest": total - len(first)}


def cards(view: CallerView, ids: Sequence[str]) -> list[dict[str, Any]]:
    """Those of these that still wait."""
    return [_shown(card) for card in view.cards_by_id(ids).values()]


def replays(view: CallerView, ids: Sequence[str]) -> dict[str, Any]:
    return {name: shortened(replay.to_json()) for name, replay in view.replays(ids).items()}


def nearest(view: CallerView, id: str, search: str) -> list[dict[str, str | None]]:
    return [brief(note) for note in view.nearest_lessons(id, search)[:_NEAREST]]


def opposites(view: CallerView, verdict: Verdict) -> list[dict[str, str | None]]:
    return [brief(note) for note in view.opposites(verdict)]


def _shown(card: Card) -> dict[str, Any]:
    """Without its sources, which name the server's files."""
    shown = {**card.to_json(), "body": tree(card.body)}
    del shown["sources"]
    return shown
