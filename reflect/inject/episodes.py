"""The earlier sessions that are on a prompt's subject, and in which the person decided something and said why."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from reflect.index.catalogue import as_datetime
from reflect.index.passages import turn_key
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.inject.block import SHOWN_ALREADY, Block
from reflect.inject.decisions import MatchedSession, QuotedTurn, amends, excerpts
from reflect.inject.notes import view_of
from reflect.inject.relevance import TOO_WEAK, Relevance, topic
from reflect.inject.settling import decision_in, is_a_deliberation
from reflect.inject.wording import dated_marks
from reflect.model.note import Note
from reflect.recall.request import Hit, Request
from reflect.recall.search import search

_RESULTS, _RESULTS_WITH_VECTORS = 12, 30
"""Vectors fill the first places with sessions that are alike only in tone."""
_SUBJECT_TERMS = 4
"""A shorter prompt is a step of the work at hand, and names no subject."""
_NEAR_BEST, _NEAR_AMENDMENT = 0.55, 0.35
_AMENDMENT_SHARE = 0.6
"""Giving a decision without its amendment is worse than giving neither, so that need not match as well."""
_SESSION_DOUBT = 1.25
"""A session was never meant to be kept as a note was, and it costs more room, so it has to match better."""
_SESSIONS = 3
_LONGEST_DELIBERATION = 16
"""A session of more turns has had several subjects."""


class Decisions(NamedTuple):
    """The sessions to quote, the best first."""

    sessions: Sequence[MatchedSession]
    asked: frozenset[str]

    @property
    def strength(self) -> float:
        return max((session.strength for session in self.sessions), default=0.0)

    def add_to(self, block: Block) -> None:
        for item in excerpts(self.sessions, self.asked, block.covered, block.fits):
            block.add(item)
        for session in self.sessions:
            if session.id not in block.covered:
                block.dropped[session.id] = "nothing new of it fits"


def decisions_for(
    block: Block, sources: Sequence[Source], scope: Scope, relevance: Relevance, needed: float, *, vectors: bool
) -> Decisions:
    """`block` is told why the other sessions are left out."""
    if len(topic(relevance.prompt)) < _SUBJECT_TERMS:
        return Decisions((), relevance.asked)
    request = Request(relevance.prompt, scope, _RESULTS_WITH_VECTORS if vectors else _RESULTS, vectors=vectors)
    by_root = {str(source.index.store.root): source for source in sources}
    matches, amendments = [], []
    for hit in search(sources, request).results:
        if hit.id in block.covered:
            block.dropped[hit.id] = SHOWN_ALREADY
        elif not (session := _session(hit, by_root[hit.root], scope, relevance)):
            block.dropped[hit.id] = "no decision with its reason"
        elif session.strength >= needed:
            matches.append(session)
        elif session.strength >= _AMENDMENT_SHARE * needed and amends(session):
            amendments.append(session)
        else:
            block.dropped[hit.id] = TOO_WEAK
    return Decisions(_closest(matches, amendments, relevance, block), relevance.asked)


def _session(hit: Hit, source: Source, scope: Scope, relevance: Relevance) -> MatchedSession | None:
    """A deliberation is matched as a whole. Of any other session, only one turn that decides the prompt's subject."""
    turns = _turns(hit.note, source, scope)
    if 1 < len(turns) <= _LONGEST_DELIBERATION and is_a_deliberation([turn.words for turn in turns]):
        by_words = relevance.of_many_words(" ".join(turn.words for turn in turns))
        strength = relevance.with_meaning(by_words / _SESSION_DOUBT, hit.similarity)
    else:
        near = (turn for turn in turns if relevance.asked.intersection(topic(turn.words)))
        decided = {turn: relevance.of_note(decision) for turn in near if (decision := decision_in(turn.words))}
        if not decided:
            return None
        turns = [max(decided, key=decided.__getitem__)]
        strength = decided[turns[0]] / _SESSION_DOUBT
    withheld = _withheld_turns(hit.note, source)
    if not (turns := [turn for turn in turns if turn.key not in withheld]):
        return None
    at = as_datetime(turns[-1].at)
    label = ", ".join(dated_marks(hit.note, source.origin, at))
    return MatchedSession(hit.id, label, at, source.origin, turns, strength)


def _turns(episode: Note, source: Source, scope: Scope) -> list[QuotedTurn]:
    """Only what the person typed, and not where its lesson has been superseded or deleted."""
    turns = []
    for passage in view_of(source, scope).of_note(episode):
        words = "\n".join(line[1:].strip() for line in passage.text.splitlines() if line.startswith(">")).strip()
        if words and not passage.by_agent:  # An agent's words can hold a quotation too.
            turns.append(QuotedTurn(passage.turn or f"{episode.id}:{passage.ordinal}", words, passage.at))
    return turns


def _withheld_turns(episode: Note, source: Source) -> set[str]:
    """Those behind a lesson that is held back or in a conflict."""
    session = str(episode.source.get("session"))
    corrections = [note for note in source.index.notes_from_session(session) if note.kind == "correction"]
    lessons = source.index.by_id(key for note in corrections for key in note.supports)
    waiting = {key for key, lesson in lessons.items() if not lesson.usable}
    return {turn_key(session, note.source.get("line")) for note in corrections if waiting.intersection(note.supports)}


def _closest(
    matches: Sequence[MatchedSession], amendments: Sequence[MatchedSession], relevance: Relevance, block: Block
) -> list[MatchedSession]:
    """The best session, then a later one that may have amended it, then others that come close to it."""

    def score(session: MatchedSession) -> float:
        return math.sqrt(session.strength * relevance.focus([turn.words for turn in session.turns]))

    if not matches:
        block.dropped |= {session.id: TOO_WEAK for session in amendments}
        return []
    best, *others = sorted([*matches, *amendments], key=score, reverse=True)
    kept = []
    for session in others:
        near = score(session) / score(best) if score(best) else 1.0
        if session.at > best.at and near >= _NEAR_AMENDMENT and amends(session):
            kept.append(replace(session, weight=1.3))
        elif near >= _NEAR_BEST:
            kept.append(replace(session, weight=near * (1.0 if session.at > best.at else 0.8)))
        else:
            block.dropped[session.id] = "others match better"
    return [best, *sorted(kept, key=lambda session: -session.weight)[: _SESSIONS - 1]]
