"""One recall, from the question to the answer and its trace."""

import contextlib
import math
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from reflect.errors import Unavailable
from reflect.index.engines import CacheDamaged
from reflect.index.terms import terms
from reflect.model.text import count, printable
from reflect.model.windows import Window
from reflect.recall import selection
from reflect.recall.query import Query, parse
from reflect.recall.ranking import Ranking, rank
from reflect.recall.request import Recall, Request
from reflect.recall.retrievers import names_in
from reflect.recall.selection import Pick
from reflect.recall.shelf import Shelf, Source
from reflect.recall.trace import explain
from reflect.store import clock
from reflect.store.settings.sections import Recalling

_RERANKED = 24


def search(sources: Sequence[Source], request: Request) -> Recall:
    """The sources must be reconciled, and the first one's settings apply. Nothing is written, not even the trace."""
    run = partial(_search, sources, request)
    for source in sources:
        run = partial(source.index.mending, run)
    return run()


@contextlib.contextmanager
def open_shelves(sources: Sequence[Source], request: Request, notices: list[str]) -> Iterator[list[Shelf]]:
    """The sources as shelves, which no other thread changes until the block ends."""
    with contextlib.ExitStack() as stack:
        for source in sorted(sources, key=lambda source: source.index.store.root):
            stack.enter_context(source.index.guard)
        shelves = []
        for source in sources:
            shelves.append(shelf := Shelf(source, source.index.catalogue, source.index.keywords, request.scope))
            if request.vectors:
                _add_vectors(shelf, notices)
            if request.scope.as_of:
                from reflect.recall.past import past_shelf

                if past := past_shelf(shelf, request.scope, request.scope.as_of):
                    shelves.append(past)
                    stack.callback(past.catalogue.close)
        yield shelves


def _add_vectors(shelf: Shelf, notices: list[str]) -> None:
    side, total = shelf.source.index.vectors, shelf.catalogue.meta().get("texts", 0)
    if not total:
        return
    missing = len(side.missing())
    if side.trouble:
        notices.append(f"answered from keywords alone: {side.trouble}")
    elif missing > total / 10:  # Scores from a half-filled store would favour whatever happened to be embedded first.
        notices.append(f"answered from keywords alone: {count(missing, 'passage')} of {total:,} still lack a vector")
    else:
        shelf.vectors = side.open()


def _search(sources: Sequence[Source], request: Request) -> Recall:
    started, now, settings = time.perf_counter(), clock.now(), sources[0].index.store.settings
    notices: list[str] = []
    dropped: dict[str, str] = {}
    with open_shelves(sources, request, notices) as shelves:
        moment = request.scope.as_of or now
        query = parse(printable(request.query), moment, partial(names_in, shelves), timeline=request.timeline)
        query.suggested = request.suggested
        try:
            ranking = _rank_with_anchor(shelves, query, settings.recall, notices)
        except CacheDamaged:
            raise
        except Unavailable as error:
            notices.append(f"answered from keywords alone: {error}")
            for shelf in shelves:
                shelf.vectors = None
            ranking = _rank_with_anchor(shelves, query, settings.recall, notices)
        with ranking.timing("selection"):
            wanted = max(request.limit + 4, _RERANKED * request.rerank)
            picks = selection.choose(ranking.cards, moment, wanted, dropped)
        if request.rerank and picks:
            with ranking.timing("rerank"):
                picks = _reranked(picks, request.query, settings.recall, notices)
        hits = selection.within_budget(picks, request, ranking.rarity, dropped)
    if query.plan == "timeline":
        hits.sort(key=lambda hit: (hit.at, hit.note.learned_at, hit.id))
    ranking.milliseconds["total"] = round((time.perf_counter() - started) * 1000, 2)
    trace = f"t-{os.urandom(5).hex()}"
    explanation = explain(trace, request, query, ranking, picks, hits, dropped, settings)
    return Recall(hits, trace, explanation, tuple(dict.fromkeys(notices)))


def _rank_with_anchor(shelves: Sequence[Shelf], query: Query, settings: Recalling, notices: list[str]) -> Ranking:
    if query.anchor:
        word, event, phrase = query.anchor
        if (at := _date_of(event, shelves, settings)) is not None:
            bounds = {"since": (at, None), "after": (at + timedelta(seconds=1), None)}
            start, end = bounds.get(word, (None, at))
            query.window = Window(start, end, phrase)
        else:
            query.anchor = None
            notices += [f"no note says when {event!r} was, so the answer is not limited in time"] * (
                query.plan == "timeline"
            )
    return rank(shelves, query, settings)


def _date_of(event: str, shelves: Sequence[Shelf], settings: Recalling) -> datetime | None:
    """Of the notes that name the event, the one that is the event: the others tend to date themselves by it."""
    wanted = set(terms(event))
    cards = rank(shelves, Query(event, dict.fromkeys(wanted, 1.0)), settings).cards
    most = max((len(card.matched) for card in cards), default=0)
    if most < math.ceil(len(wanted) / 2):
        return None
    refers = re.compile(
        rf"(?i)\b(since|after|before|until|following|ahead of|post|pre)\W+(\w+\s+){{0,2}}{re.escape(event.split()[0])}"
    )
    named = [card for card in cards if len(card.matched) == most][:20]
    return datetime.fromtimestamp(
        min(named, key=lambda card: (bool(refers.search(card.text)), card.type != "event")).at, UTC
    )


def _reranked(picks: list[Pick], question: str, settings: Recalling, notices: list[str]) -> list[Pick]:
    from reflect.index.models import open_reranker

    try:
        logits = open_reranker(settings.rerank_model).score(question, [pick.text(1) for pick in picks[:_RERANKED]])
    except Unavailable as error:
        notices.append(f"not reranked: {error}")
        return picks
    # Only upwards, so that a reranked note never falls below one that the model has not read.
    top = [
        replace(pick, boosts={**pick.boosts, "rerank": 1 + 1 / (1 + math.exp(-logit / 3))})
        for pick, logit in zip(picks, logits, strict=False)
    ]
    return selection.ordered([*top, *picks[_RERANKED:]])
