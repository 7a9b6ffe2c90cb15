"""What bears on a prompt: lessons first, then other notes, then what the person decided on the same subject."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from reflect.index.passages import PASSAGE_CHARS
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.inject.block import Block
from reflect.inject.episodes import decisions_for
from reflect.inject.notes import Found, may_be_given
from reflect.inject.relevance import TOO_WEAK, Relevance
from reflect.recall.request import Hit, Request
from reflect.recall.search import search

_RESULTS = 12
_STRONG = 1.8
"""What a later prompt needs, where the first needs 1."""
_LESSONS, _NOTES = 3, 3
_NEAR_BEST = 0.5


class _Match(NamedTuple):
    found: Found
    passage: str
    strength: float


def add_matches(
    block: Block, sources: Sequence[Source], scope: Scope, prompt: str, *, first: bool, vectors: bool
) -> Mapping[str, Any]:
    """Fills the block for a session's `first` prompt or a later one, and returns the search's own explanation."""
    recalled = search(sources, Request(prompt, scope, _RESULTS, vectors=vectors))
    relevance, needed = Relevance(prompt, sources, recalled.explanation["settings"]["model"]), 1 if first else _STRONG
    by_root = {str(source.index.store.root): source for source in sources}
    matches = []
    for hit in recalled.results:
        if not may_be_given(found := Found(hit.note, by_root[hit.root])):
            block.dropped[hit.id] = "not in force, or not accepted"
        elif (match := _match(hit, found, relevance)).strength >= needed:
            matches.append(match)
        elif hit.id not in block.covered:
            block.dropped[hit.id] = TOO_WEAK
    matches.sort(key=lambda match: -match.strength)
    lessons = [match for match in matches if match.found.note.kind in ("pattern", "correction")]
    _add(block, lessons, _LESSONS, spare=0)
    episodes = replace(scope, kinds=("episode",))
    decisions = decisions_for(block, sources, episodes, relevance, needed, vectors=vectors)
    others = [match for match in matches if match not in lessons]
    # Decisions keep at least half of the room, unless a note matches better than any session.
    is_best = bool(others) and others[0].strength >= decisions.strength
    _add(block, others[:1] if is_best else [], _NOTES, spare=0)
    _add(block, others, _NOTES, spare=block.characters_left // 2 if decisions.strength else 0)
    decisions.add_to(block)
    return recalled.explanation


def _add(block: Block, matches: Sequence[_Match], most: int, spare: int) -> None:
    for place, (found, passage, strength) in enumerate(matches):
        if place >= most or (strength < _NEAR_BEST * matches[0].strength and not found.note.accepted):
            block.dropped.setdefault(found.note.id, "others match better")
        else:
            block.add(found.item({"relevance": strength}, passage), spare=spare)


def _match(hit: Hit, found: Found, relevance: Relevance) -> _Match:
    note = hit.note
    labels = " ".join((note.title, *note.tags, *note.entities, *note.aliases))
    if note.kind == "pattern":
        by_words = relevance.of_lesson(f"{note.lesson}\n{labels}", [each.quote for each in found.evidence])
    else:
        by_words = relevance.of_note(f"{note.quote if note.kind == 'correction' else hit.text}\n{labels}")
    passage = hit.text if len(note.text) > PASSAGE_CHARS and note.kind in ("memory", "knowledge") else ""
    return _Match(found, passage, relevance.with_meaning(by_words, hit.similarity))
