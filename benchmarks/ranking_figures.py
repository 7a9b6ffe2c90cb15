"""Measures the ranking and the grouping on turns that the weights were not fitted on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from ranking_data import Example
from scipy.cluster.hierarchy import DisjointSet
from sklearn.metrics import average_precision_score, roc_auc_score

from reflect.learn.likeness import Statement
from reflect.learn.likeness.repeats import find_repeats_with
from reflect.learn.likeness.statement import profile_of, teach_the_same
from reflect.learn.ranking import Feedback, Rating
from reflect.learn.ranking.rating import rank_with
from reflect.learn.ranking.weights import Weights

Trial = tuple[Sequence[Example], Weights]


def figures(trials: Sequence[Trial], *, with_vectors: bool) -> dict[str, float | None]:
    """Written means rated `write`, or in a sure repeat. Precision and sizes count the natural turns alone.

    The shortlist is the ranking's, before `Shortlist` cuts it to its share.
    """
    count: Counter[str] = Counter()
    rules, scores = [], []
    for examples, weights in _projects(trials):
        turns = [example for example in examples if example.stratum != "ranked"]
        ratings = _rate(weights, turns, with_vectors)
        groups = grouped(weights, turns, ratings, with_vectors)
        for place, (turn, rating) in enumerate(zip(turns, ratings, strict=True)):
            written, listed = place in groups, place in groups or rating.shortlisted
            count.update(rules=int(turn.is_rule), kept=turn.is_rule and listed)
            if turn.stratum == "natural":
                count.update(turns=1, listed=listed, written=written, natural_rules=turn.is_rule)
                count.update(hits=written and turn.is_rule, outright=rating.outright)
                count.update(outright_hits=rating.outright and turn.is_rule)
                rules.append(turn.is_rule)
                scores.append(rating.score)
        for a, b in combinations(range(len(turns)), 2):
            same = turns[a].group is not None and turns[a].group == turns[b].group
            paired = a in groups and b in groups and groups.connected(a, b)
            count.update(repeats=same, pairs=paired, right=same and paired)
    return {
        "turns": count["turns"],
        "rules": count["rules"],
        "auc": round(roc_auc_score(rules, scores), 3),
        "average_precision": round(average_precision_score(rules, scores), 3),
        "shortlist_size": _share(count["listed"], count["turns"]),
        "shortlist_recall": _share(count["kept"], count["rules"]),
        "written": count["written"],
        "precision": _share(count["hits"], count["written"]),
        "recall": _share(count["hits"], count["natural_rules"]),
        "outright": count["outright"],
        "outright_right": count["outright_hits"],
        "grouped_pairs": count["pairs"],
        "grouped_right": count["right"],
        "labelled_repeats": count["repeats"],
    }


def grouped(weights: Weights, turns: Sequence[Example], ratings: Sequence[Rating], with_vectors: bool) -> DisjointSet:
    """The places of the written turns, joined where they would support one pattern."""
    statements = [
        Statement(t.candidate.text, t.vector if with_vectors else None, t.candidate.session, r.score, r.corrective)
        for t, r in zip(turns, ratings, strict=True)
    ]
    groups = DisjointSet(place for place, rating in enumerate(ratings) if rating.write)
    for repeat in find_repeats_with(weights, statements, statements):
        if repeat.sure:
            groups.add(repeat.new)
            groups.add(repeat.pool)
            groups.merge(repeat.new, repeat.pool)
    for a, b in combinations(list(groups), 2):
        if teach_the_same(profile_of(statements[a], weights), profile_of(statements[b], weights)):
            groups.merge(a, b)
    return groups


def feedback_figures(trials: Sequence[Trial], *, with_vectors: bool) -> dict[str, float]:
    """Ranks each half of a repository's sessions before and after verdicts on the other half's shortlist."""
    rules, before, after, verdicts = [], [], [], []
    for examples, weights in _projects(trials):
        first = set(sorted({example.candidate.session for example in examples})[::2])
        halves = [[each for each in examples if (each.candidate.session in first) == side] for side in (True, False)]
        for judged, rest in (halves, halves[::-1]):
            shown = zip(judged, _rate(weights, judged, with_vectors), strict=True)
            feedback = [Feedback(t.candidate, t.vector, t.is_rule) for t, rating in shown if rating.shortlisted]
            if len(feedback) >= 10:
                verdicts.append(len(feedback))
                rules += [example.is_rule for example in rest]
                before += [rating.score for rating in _rate(weights, rest, with_vectors)]
                after += [rating.score for rating in _rate(weights, rest, with_vectors, feedback)]
    if not any(rules):
        return {}
    measures = {"auc": roc_auc_score, "average_precision": average_precision_score}
    return {"turns": len(rules), "median_verdicts": float(np.median(verdicts))} | {
        f"{name}_{when}": round(measure(rules, scores), 3)
        for name, measure in measures.items()
        for when, scores in (("before", before), ("after", after))
    }


def _projects(trials: Sequence[Trial]) -> Iterator[Trial]:
    for examples, weights in trials:
        by_project = defaultdict(list)
        for example in examples:
            by_project[example.candidate.project].append(example)
        yield from ((turns, weights) for turns in by_project.values())


def _rate(
    weights: Weights, turns: Sequence[Example], with_vectors: bool, feedback: Sequence[Feedback] = ()
) -> list[Rating]:
    vectors = np.array([turn.vector for turn in turns]) if with_vectors else None
    return rank_with(weights, [turn.candidate for turn in turns], vectors, feedback)


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None
