"""One recall, from the question to the answer and its trace."""

import contextlib
import math
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from reflect.errors import Unavailable
from reflect.index.catalogue import as_datetime
from reflect.index.engines import CacheDamaged
from reflect.index.source import Source
from reflect.index.terms import terms
from reflect.index.view import View
from reflect.model.windows import Window, unread_time
from reflect.recall import selection
from reflect.recall.budget import within_budget
from reflect.recall.endings import ending_of, started_by_a_program, what_was_done
from reflect.recall.query import Query, parse
from reflect.recall.ranking import Ranking, rank
from reflect.recall.request import Recall, Request
from reflect.recall.retrievers import names_in
from reflect.recall.selection import Pick
from reflect.recall.trace import explain
from reflect.state.activity import new_trace_id
from reflect.store import clock
from reflect.store.settings.sections import Recalling
from reflect.text.strings import count, printable

_RERANKED = 24
_SESSIONS = 3
_ON_THE_SUBJECT = 0.75
"""Of the best score. Among the sessions that reach it, the latest is where the person left that subject."""


def search(sources: Sequence[Source], request: Request) -> Recall:
    """The sources must be reconciled, and the first one's settings apply. Nothing is written, not even the trace."""
    run = partial(_search, sources, request)
    for source in sources:
        run = partial(source.index.rebuild_if_corrupt, run)
    return run()


@contextlib.contextmanager
def _open_views(sources: Sequence[Source], request: Request, notices: list[str]) -> Iterator[list[View]]:
    """The sources as views, which no other thread changes until the block ends."""
    with contextlib.ExitStack() as stack:
        for source in sorted(sources, key=lambda source: source.index.store.root):
            stack.enter_context(source.index.lock)
        views, scope = [], replace(request.scope, through_corrections=True)
        for source in sources:
            views.append(view := View(source, source.index.catalogue, source.index.keywords, scope))
            if request.vectors:
                _add_vectors(view, notices)
            if scope.as_of:
                from reflect.index.past import past_view

                if past := past_view(view, scope, scope.as_of):
                    views.append(past)
                    stack.callback(past.catalogue.close)
        for view in views:  # It and its candidates refer to each other, which only the cycle collector would free.
            stack.callback(view.forget_candidates)
        yield views


def _add_vectors(view: View, notices: list[str]) -> None:
    embeddings, total = view.source.index.vectors, view.catalogue.meta().get("texts", 0)
    if not total:
        return
    missing = len(embeddings.missing())
    if embeddings.trouble:
        notices.append(f"answered from keywords alone: {embeddings.trouble}")
    elif missing > total / 10:  # Scores from a half-filled store would favour whatever happened to be embedded first.
        notices.append(f"answered from keywords alone: {count(missing, 'passage')} of {total:,} still lack a vector")
    else:
        view.vectors = embeddings.open()


def _search(sources: Sequence[Source], request: Request) -> Recall:
    started, now, settings = time.perf_counter(), clock.now(), sources[0].index.store.settings
    notices: list[str] = []
    dropped: dict[str, str] = {}
    with _open_views(sources, request, notices) as views:
        moment = request.scope.as_of or now
        query = _parsed(request, moment, views, notices)
        try:
            ranking = _rank_with_anchor(views, query, settings.recall, notices)
        except CacheDamaged:
            raise
        except Unavailable as error:
            notices.append(f"answered from keywords alone: {error}")
            for view in views:
                view.vectors = None
            ranking = _rank_with_anchor(views, query, settings.recall, notices)
        with ranking.timing("selection"):
            wanted = max(request.limit + 4, _RERANKED * request.rerank)
            picks = selection.choose(ranking.relevant, request.scope, moment, wanted, dropped)
            picks = _as_sessions(picks, query)
        if request.rerank and picks:
            with ranking.timing("rerank"):
                picks = _reranked(picks, printable(request.query), settings.recall, notices)
        hits = within_budget(picks, request, ranking, dropped)
    if query.plan == "timeline":
        hits.sort(key=lambda hit: (hit.at, hit.note.learned_at, hit.id))
    ranking.milliseconds["total"] = round((time.perf_counter() - started) * 1000, 2)
    trace = new_trace_id()
    explanation = explain(trace, request, query, ranking, picks, hits, dropped, settings)
    return Recall(hits, trace, explanation, tuple(dict.fromkeys(notices)))


def _parsed(request: Request, now: datetime, views: Sequence[View], notices: list[str]) -> Query:
    scope, question = request.scope, printable(request.query)
    lookup = partial(names_in, views)
    query = parse(question, now, lookup, zone=scope.zone, timeline=request.timeline, unasked=scope.unasked)
    query.suggested = request.suggested
    if not query.window and (phrase := unread_time(question, now)):
        notices.append(f"{phrase!r} is not understood as a time, so the answer is not limited to it")
    if (
        query.plan == "last"
        and query.window
        and not any(view.one_of_each_note(query.window, 1, "episode") for view in views)
    ):
        notices.append(f"there was no session {query.window.phrase}, so these are the latest")
        query.window = None
    return query


def _as_sessions(picks: list[Pick], query: Query) -> list[Pick]:
    """A list goes by time, and tells of each session as a whole: what it did, or where it ended."""
    if query.plan == "last" and not query.only_lists:
        picks = [pick for pick in picks if pick.final >= _ON_THE_SUBJECT * picks[0].final]
    if query.only_lists or query.plan == "last":
        picks = sorted(picks, key=lambda pick: query.distance(pick.best.at))
    if query.plan == "last":
        picks = sorted(picks, key=lambda pick: started_by_a_program(pick.note))
        return [
            replace(pick, summary=ending_of(pick.note, _exchanges(pick, query)).summary()) for pick in picks[:_SESSIONS]
        ]
    for pick in picks:
        if query.only_lists and pick.note.kind == "episode":
            pick.summary = what_was_done(pick.note, _exchanges(pick, query))
    return picks


def _exchanges(pick: Pick, query: Query) -> int | None:
    """How far into its session a list has reached. A session may have gone on after the window or the day asked for."""
    from_the_end = query.only_lists and query.distance(1) < 0
    return pick.best.place + 1 if from_the_end else None


def _rank_with_anchor(views: Sequence[View], query: Query, settings: Recalling, notices: list[str]) -> Ranking:
    if query.anchor:
        word, event, phrase = query.anchor
        if (at := _date_of(event, views, settings)) is not None:
            bounds = {"since": (as_datetime(at), None), "after": (as_datetime(at + 1), None)}
            start, end = bounds.get(word, (None, as_datetime(at)))
            query.window = Window(start, end, phrase)
        else:
            query.anchor = None
            if query.plan == "timeline":
                notices.append(f"no note says when {event!r} was, so the answer is not limited in time")
    return rank(views, query, settings)


def _date_of(event: str, views: Sequence[View], settings: Recalling) -> float | None:
    """Of the notes that name the event, the one that is the event: the others tend to date themselves by it."""
    wanted = set(terms(event))
    candidates = rank(views, Query(event, dict.fromkeys(wanted, 1.0)), settings).relevant
    most = max((len(candidate.matched) for candidate in candidates), default=0)
    if most < math.ceil(len(wanted) / 2):
        return None
    refers = re.compile(
        rf"(?i)\b(since|after|before|until|following|ahead of|post|pre)\W+(\w+\s+){{0,2}}{re.escape(event.split()[0])}"
    )
    named = [candidate for candidate in candidates if len(candidate.matched) == most][:20]
    return min(named, key=lambda candidate: (bool(refers.search(candidate.text)), candidate.type != "event")).at


def _reranked(picks: list[Pick], question: str, settings: Recalling, notices: list[str]) -> list[Pick]:
    from reflect.index.models.loading import open_reranker

    try:
        logits = open_reranker(settings.rerank_model).score(
            question, [pick.text([pick.best]) for pick in picks[:_RERANKED]]
        )
    except Unavailable as error:
        notices.append(f"not reranked: {error}")
        return picks
    # Only upwards, so that a reranked note never falls below one that the model has not read.
    top = [
        replace(pick, boosts={**pick.boosts, "rerank": 1 + 1 / (1 + math.exp(-logit / 3))})
        for pick, logit in zip(picks, logits, strict=False)
    ]
    return selection.ordered([*top, *picks[_RERANKED:]])
