"""Runs the retrievers for one parsed query, and orders what is relevant."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from reflect.index.models.families import family_of
from reflect.index.view import FoundPassage, View
from reflect.recall import fusion, retrievers
from reflect.recall.query import Query
from reflect.store.settings.sections import Recalling

_SEEDS = 40
_REACH = 2
"""The best `_SEEDS` matches bring in the passages up to `_REACH` places from them."""
_NEAR_THE_BEST = 0.6
"""The more passages there are, the more pass a fixed floor by chance."""
_OTHER_REASONS = frozenset({"graph", "labels", "suggested"})
"""The retrievers whose finds are relevant without matching the query's words or meaning."""


@dataclass
class Ranking:
    """What one query found."""

    relevant: list[FoundPassage] = field(default_factory=list)
    """Best first."""
    candidates: list[FoundPassage] = field(default_factory=list)
    rarity: dict[str, float] = field(default_factory=dict)
    """Each query term's inverse document frequency."""
    size: int = 0
    """How many passages there are in all."""
    floor: float = 0.0
    """The similarity floor in force."""
    milliseconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        """Adds the block's time to this step's."""
        start = time.perf_counter()
        yield
        self.milliseconds[step] = round(self.milliseconds.get(step, 0) + (time.perf_counter() - start) * 1000, 2)


def rank(views: Sequence[View], query: Query, settings: Recalling) -> Ranking:
    """Retrieves, fuses, and keeps what is relevant."""
    model = next((view.vectors[0].name for view in views if view.vectors), "")
    ranking = Ranking(floor=settings.similarity_floor or family_of(model).similarity_floor)
    for view in views:
        view.forget_candidates()
    ranking.size = _retrieve(views, query, ranking)
    with ranking.timing("fusion"):
        candidates = ranking.candidates
        if settings.fusion == "rank":
            fusion.fuse_by_rank(candidates)
        else:
            fusion.fuse_standardised(candidates, query, ranking.size, ranking.rarity)
        fusion.apply_negations(candidates, query)
        relevant = _relevant(candidates, query, ranking.floor)
        if query.only_lists:
            ranking.relevant = sorted(relevant, key=lambda each: (query.distance(each.at), each.order))
        else:
            ranking.relevant = sorted(relevant, key=lambda each: (-each.score, each.order))
    return ranking


def _found(views: Sequence[View]) -> list[FoundPassage]:
    return [candidate for view in views for candidate in view.candidates.values()]


def _retrieve(views: Sequence[View], query: Query, ranking: Ranking) -> int:
    """Fills `ranking` with scored candidates, and returns how many passages there are in all."""
    vectors = retrievers.Nearest(views, query)
    with ranking.timing("keywords"):
        keywords = retrievers.Bm25(views, query)
        keywords.find()
    with ranking.timing("time"):
        if query.window or query.only_lists or query.plan == "timeline":
            for view in views:
                retrievers.by_time(view, query)
    with ranking.timing("labels"):
        for view in views:
            retrievers.by_label(view, query)
            retrievers.by_suggestion(view, query)
    with ranking.timing("keywords"):
        keywords.score_new(_found(views))  # While the query is still being embedded.
    with ranking.timing("vectors"):
        vectors.find()

    def scored() -> list[FoundPassage]:
        found = _found(views)
        with ranking.timing("keywords"):
            keywords.score_new(found)
        with ranking.timing("vectors"):
            vectors.score_new(found)
        return found

    found = scored()
    with ranking.timing("graph"):
        by_words, by_meaning = fusion.text_scores(found, keywords.size)
        matches = (candidate for candidate in found if _matches(candidate, ranking.floor))
        best = sorted(matches, key=lambda each: (-by_words.get(each, 0) - by_meaning.get(each, 0), each.order))[:_SEEDS]
        for view in views:
            retrievers.by_graph(view, query, best)
            view.add_neighbours([candidate for candidate in best if candidate.view is view], _REACH)
    ranking.candidates, ranking.rarity = scored(), keywords.rarity
    with ranking.timing("labels"):
        retrievers.score_labels(views, query)
    return int(keywords.size)


def _matches(candidate: FoundPassage, floor: float) -> bool:
    return bool(candidate.matched) or candidate.lift >= floor


def _relevant(candidates: Sequence[FoundPassage], query: Query, floor: float) -> list[FoundPassage]:
    """Nothing relevant gives nothing: a passage needs a reason of its own, or to stand beside one that has."""
    if query.plan == "last":
        candidates = [candidate for candidate in candidates if candidate.kind == "episode"]
    if query.plan in ("timeline", "last") and query.window:
        candidates = [candidate for candidate in candidates if "time" in candidate.scores]
    if query.only_lists or (query.plan == "timeline" and query.anchor):
        return [candidate for candidate in candidates if candidate.score > 0 or not query.negated]
    if query.plan == "exact":  # Every unknown identifier is near every other one, so nearness alone shows little.
        floor *= 3
    floor = max(floor, _NEAR_THE_BEST * max((candidate.lift for candidate in candidates), default=0))
    own = {each for each in candidates if _matches(each, floor) or not _OTHER_REASONS.isdisjoint(each.scores)}
    beside = {(each.view, each.thread, each.place + step) for each in own if each.thread for step in (-1, 1, 2)}
    exchanges = {(each.view, each.thread, each.place) for each in own if each.voice}

    def stands_near(passage: FoundPassage) -> bool:
        spot = passage.view, passage.thread, passage.place
        return spot in exchanges or (spot in beside and not passage.by_agent)

    return [each for each in candidates if each.score > 0 and (each in own or stands_near(each))]
