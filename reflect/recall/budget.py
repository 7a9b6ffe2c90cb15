"""Spends a recall's budget on the best passages, whichever notes they are in."""

import math
from collections.abc import Sequence

from reflect.index.catalogue import as_datetime
from reflect.index.view import FoundPassage
from reflect.recall.ranking import Ranking
from reflect.recall.request import Hit, Request
from reflect.recall.selection import Pick
from reflect.text.strings import estimate_tokens

_ANSWERING_SHARE = 1 / 3
"""Of a question's keywords."""
_FEW_PASSAGES = 200


def within_budget(picks: Sequence[Pick], request: Request, ranking: Ranking, dropped: dict[str, str]) -> list[Hit]:
    """Whole passages only, in the picks' order. A note's second passage waits behind the better ones of other notes."""
    characters = float("inf") if request.budget is None else request.budget
    tokens = float("inf") if request.max_tokens is None else request.max_tokens
    shown: dict[int, list[FoundPassage]] = {}
    hits: dict[int, Hit] = {}
    for place, passage in _offers(picks):
        if place not in hits and (len(hits) == request.limit or picks[place].note.id in dropped):
            continue
        passages = [*shown.get(place, ()), passage]
        hit = _hit(picks[place], passages, ranking)
        before, after = (_counted(each, request) for each in (hits.get(place), hit))
        more_characters, more_tokens = len(after) - len(before), estimate_tokens(after) - estimate_tokens(before)
        if more_characters <= characters and more_tokens <= tokens:
            characters, tokens = characters - more_characters, tokens - more_tokens
            shown[place], hits[place] = passages, hit
        elif place not in hits:
            dropped[picks[place].note.id] = "over the budget"
    return [hits[place] for place in sorted(hits)]


def _offers(picks: Sequence[Pick]) -> list[tuple[int, FoundPassage]]:
    """Each pick's number with a passage of its, best first."""
    offers, worth = [], float("inf")
    for place, pick in enumerate(picks):
        worth = min(worth, pick.final)  # A list in order of time keeps that order.
        offers += [(worth * share, place, passage) for passage, share in pick.offered()]
    return [(place, passage) for _, place, passage in sorted(offers, key=lambda offer: -offer[0])]


def _counted(hit: Hit | None, request: Request) -> str:
    if hit is None:
        return ""
    return hit.printed() if request.as_printed else hit.text


def _hit(pick: Pick, passages: Sequence[FoundPassage], ranking: Ranking) -> Hit:
    best, source, rarity = pick.best, pick.best.view.source, ranking.rarity
    coverage = sum(rarity[term] for term in best.matched) / (sum(rarity.values()) or 1)
    at = as_datetime(min(passages, key=lambda passage: passage.ordinal).at)
    root = str(source.index.store.root)
    return Hit(
        pick.note,
        pick.final,
        pick.text(passages),
        source.origin,
        at,
        coverage,
        best.cosine,
        root,
        _answers(pick, ranking),
    )


def _answers(pick: Pick, ranking: Ranking) -> bool:
    """More is asked of an episode than of a note: among all that was ever said, something always comes near."""
    best, rarity = pick.best, ranking.rarity
    if pick.summary or not rarity or "time" in best.scores:
        return True
    if pick.note.kind != "episode":
        near = best.lift >= 1.5 * ranking.floor or "graph" in best.scores
        return near or len(best.matched) >= _ANSWERING_SHARE * len(rarity)
    nearby = (each for each in pick.candidates if abs(each.place - best.place) <= (0 if each.by_agent else 1))
    matched = {term for each in nearby for term in each.matched}
    # A few passages say nothing of how rare a word is, so among those every word counts for much the same.
    least = max(math.log(_FEW_PASSAGES / max(ranking.size, 1)), 0)
    covered = sum(rarity[term] + least for term in matched) / (sum(rarity.values()) + least * len(rarity))
    return covered > _ANSWERING_SHARE or best.lift >= 3 * ranking.floor
