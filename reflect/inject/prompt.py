"""What bears on a prompt: lessons and notes, and what the person decided in sessions on the same subject."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reflect.index.catalogue import as_datetime
from reflect.index.passages import PASSAGE_CHARS
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.index.terms import terms
from reflect.inject import relevance
from reflect.inject.block import Block, label
from reflect.inject.decisions import MatchedSession, QuotedTurn, amends, excerpts
from reflect.inject.notes import item_for, may_be_given, view_of
from reflect.recall.query import MAX_TERMS
from reflect.recall.request import Hit, Request
from reflect.recall.search import search
from reflect.text.markdown import quoted_words

_PROMPT_CHARS = 2000
_RESULTS, _RESULTS_WITH_VECTORS = 12, 30
"""Vectors fill the first places with sessions that are alike only in tone."""
_STRONG = 1.8
"""What a later prompt needs, where the first needs 1."""
_NEAR_BEST, _NEAR_AMENDMENT = 0.55, 0.35
_AMENDMENT_SHARE = 0.6
"""Giving a decision without its amendment is worse than giving neither, so that need not match as well."""
_SESSION_DOUBT = 1.25
"""A session was never meant to be kept as a note was, and it costs more room, so it has to match better."""
_NOTES, _SESSIONS = 4, 3
_STRETCH = 12
"""A session longer than this many turns has had several subjects, and only its best stretch is taken."""


@dataclass(frozen=True)
class _Match:
    hit: Hit
    source: Source
    strength: float
    turns: Sequence[tuple[QuotedTurn, float]] = ()
    """For an episode, what the person said and when."""


def add_matches(
    block: Block,
    sources: Sequence[Source],
    scope: Scope,
    prompt: str,
    shown: Collection[str],
    *,
    first: bool,
    vectors: bool,
) -> Mapping[str, Any]:
    """Fills the block for a session's `first` prompt or a later one, and returns the search's own explanation."""
    prompt, limit = prompt[:_PROMPT_CHARS], _RESULTS_WITH_VECTORS if vectors else _RESULTS
    found = search(sources, Request(prompt, scope, limit, vectors=vectors))
    asked, weights = list(dict.fromkeys(terms(prompt)[:MAX_TERMS])), relevance.TermWeights(sources)
    model, by_root = found.explanation["settings"]["model"], {str(s.index.store.root): s for s in sources}
    matches, amendments, needed = [], [], 1 if first else _STRONG
    for hit in (hit for hit in found.results if may_be_given(hit.note)):
        match = _match(hit, by_root[hit.root], scope, asked, weights, model)
        if match.strength >= needed:
            matches.append(match)
        elif match.turns and match.strength >= _AMENDMENT_SHARE * needed and amends(_session(match)):
            amendments.append(match)
        else:
            block.dropped[hit.id] = "too weak a match"
    matches.sort(key=lambda match: -match.strength)
    episodes = [match for match in matches if match.turns]
    sessions = _sessions([*episodes, *amendments], asked, weights, block) if episodes else []
    # Decisions keep at least half of the room, unless a note matches better than any session.
    covered = _add_notes(block, matches, shown, kept_free=block.characters_left // 2 if sessions else 0)
    for item in excerpts([each for each in sessions if first or each.id not in shown], asked, covered, block.fits):
        block.add(item)
    return found.explanation


def _add_notes(block: Block, matches: Sequence[_Match], shown: Collection[str], kept_free: int) -> set[str]:
    """Adds the best matches that are no sessions, and returns all that has been shown by then."""
    notes = [match for match in matches if not match.turns]
    covered = set(shown)
    for match in notes[:_NOTES]:
        note = match.hit.note
        passage = match.hit.text if len(note.text) > PASSAGE_CHARS and note.kind in ("memory", "knowledge") else ""
        item = item_for(note, match.source, {"relevance": match.strength}, passage)
        if note.id in covered:
            block.dropped[note.id] = "shown already"
        elif match is not matches[0] and len(item.line) > block.characters_left - kept_free:
            block.dropped[note.id] = "over the budget"
        elif match.strength < 0.5 * matches[0].strength and not note.accepted:
            block.dropped[note.id] = "far below the best match"
        elif block.add(item):
            covered.update(item.covers)
    return covered


def _match(
    hit: Hit, source: Source, scope: Scope, asked: Sequence[str], weights: relevance.TermWeights, model: str | None
) -> _Match:
    turns = _best_stretch(_turns(hit, source, scope), asked, weights) if hit.note.kind == "episode" else []
    if hit.note.kind == "episode" and not turns:
        return _Match(hit, source, 0.0)
    labels = (hit.note.title, *hit.note.tags, *hit.note.entities, *hit.note.aliases)
    words = frozenset(terms(" ".join([turn.words for turn, _ in turns] or [hit.text, *labels])))
    signs = [
        relevance.by_words(asked, words, weights) / (_SESSION_DOUBT if turns else 1),
        relevance.by_meaning(hit.similarity, model),
    ]
    # Where both can be had, each checks the other: a shared word can be chance, and so can a near vector.
    strength = signs[0] if hit.similarity is None else 0.65 * max(signs) + 0.35 * min(signs)
    return _Match(hit, source, strength, turns)


def _turns(hit: Hit, source: Source, scope: Scope) -> list[tuple[QuotedTurn, float]]:
    """Through the scope, which leaves out the turns whose lesson has been superseded or deleted."""
    candidates = view_of(source, scope).of_note(hit.note)
    turns = [
        (QuotedTurn(candidate.turn or f"{hit.id}:{candidate.ordinal}", quoted_words(candidate.text)), candidate.at)
        for candidate in candidates
    ]
    return [(turn, at) for turn, at in turns if turn.words]


def _best_stretch(
    turns: list[tuple[QuotedTurn, float]], asked: Sequence[str], weights: relevance.TermWeights
) -> list[tuple[QuotedTurn, float]]:
    if len(turns) <= _STRETCH:
        return turns
    shared = [set(terms(turn.words)).intersection(asked) for turn, _ in turns]

    def worth(start: int) -> float:
        return weights.of(set().union(*shared[start : start + _STRETCH])) + weights.of(shared[start])

    start = max(reversed(range(len(turns))), key=worth)
    return turns[start : start + _STRETCH]


def _sessions(
    matches: Sequence[_Match], asked: Sequence[str], weights: relevance.TermWeights, block: Block
) -> list[MatchedSession]:
    """The best session, then a later one that may have amended it, then others that come close to it."""
    focus = [relevance.focus(asked, [turn.words for turn, _ in match.turns], weights) for match in matches]
    scored = [(math.sqrt(match.strength * each), _session(match)) for match, each in zip(matches, focus, strict=True)]
    (most, best), *others = sorted(scored, key=lambda pair: -pair[0])
    kept = []
    for score, session in others:
        near = score / most if most else 1.0
        if session.at > best.at and near >= _NEAR_AMENDMENT and amends(session):
            kept.append(replace(session, weight=1.3))
        elif near >= _NEAR_BEST:
            kept.append(replace(session, weight=near * (1.0 if session.at > best.at else 0.8)))
        else:
            block.dropped[session.id] = "far below the best match"
    return [best, *sorted(kept, key=lambda session: -session.weight)[: _SESSIONS - 1]]


def _session(match: _Match) -> MatchedSession:
    at, origin = as_datetime(match.turns[-1][1]), match.source.origin
    turns = [turn for turn, _ in match.turns]
    return MatchedSession(match.hit.id, label(match.hit.note, origin, at), at, origin, turns, match.strength)
