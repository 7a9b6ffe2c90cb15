"""What a session starts with: the important notes, as many lessons as fit, and a few memories."""

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from reflect.errors import Unavailable
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.index.view import Newest
from reflect.inject.block import OVER_BUDGET, Block
from reflect.inject.cues import comes_in_time, needed_at
from reflect.inject.notes import Found, newest
from reflect.inject.rule_files import Spared
from reflect.inject.twins import says_no_more
from reflect.model.note import Note
from reflect.state.activity import Activity
from reflect.text.strings import count

IMPORTANT_BUT_TOO_LONG = "important, but more than a host takes"
_COMES_LATER = "comes when it is needed"
_IMPORTANT_BYTES = 6000
"""Hosts cut what passes 9,000 bytes, and a prompt's block may follow in the same answer."""
_WEIGHED = 80
"""So many of the best lessons get a closer look, which is far more than fit."""
_MEMORIES, _MEMORIES_WEIGHED = 3, 40
_NEWLY_LEARNED = 5
_NEW_DAYS, _HALF_LIFE_DAYS = 7, 21
_SHORT_LINE = 200


@dataclass(frozen=True)
class Start:
    """The session that starts."""

    sources: Sequence[Source]
    scope: Scope
    branch: str | None
    now: datetime
    sees_tools: bool
    """Its host takes text at a tool call."""
    spared: Mapping[str, Spared]
    """The notes that its rule files say already, or overrule."""


class _Use(NamedTuple):
    """What this machine knows of some notes."""

    tiers: Mapping[str, str]
    broken: Mapping[str, datetime]
    """When each guard last matched."""


def add_important(block: Block, start: Start) -> None:
    """Even over the budget, for as long as a host would pass them on whole."""
    room = _IMPORTANT_BYTES
    for found in newest(start.sources, start.scope, Newest.IMPORTANT, 500):
        item = found.item({"important": 1.0})
        if (size := len(item.line.encode())) > room:
            block.dropped[item.id] = IMPORTANT_BUT_TOO_LONG
        elif not block.has_given(item):
            room -= size
            block.force(item)


def add_lessons(block: Block, start: Start) -> None:
    """Fills the block, and says how many more there are."""
    block.covered.update(note_id for note_id, spared in start.spared.items() if spared.for_good)
    chosen = choose_lessons(start, block.dropped)
    spare = len(_more_line(len(chosen) + len(block.dropped))) + 1
    for found, reasons in chosen:
        # The last one needs no room for that line, unless another has been left out.
        block.add(found.item(reasons), spare=spare if block.dropped or found is not chosen[-1][0] else 0)
    reasons_left_out = list(block.dropped.values())
    more = reasons_left_out.count(OVER_BUDGET) + reasons_left_out.count(_COMES_LATER)
    if more and (block.items or OVER_BUDGET in reasons_left_out):
        block.add_line(_more_line(more), is_rule=True)


def choose_lessons(start: Start, left_out: dict[str, str]) -> list[tuple[Found, dict[str, float]]]:
    """The lessons for a start, best first, each with its reasons. `left_out` is told why the others are not."""
    use = _use(start)
    lessons = _of_groups(start, Newest.PATTERNS, Newest.LONE_CORRECTIONS)
    wanted = []
    for found in (each for each in lessons if not each.note.important):
        if spared := start.spared.get(found.note.id):
            left_out[found.note.id] = spared.why
        elif start.sees_tools and _frees_its_place(found.note):
            left_out[found.note.id] = _COMES_LATER
        else:
            wanted.append(found)
    ranked = _ranked(wanted, start, use, left_out)
    # A lesson of the last days gets a place whatever its rank: it has had no time to prove itself.
    new = [pair for pair in ranked if _age(pair[0].note.last_said, start.now) < _NEW_DAYS]
    if latest := min(new, key=lambda pair: _age(pair[0].note.last_said, start.now), default=None):
        ranked.remove(latest)
        ranked.insert(min(2, len(ranked)), latest)
    return _without_twins(ranked, [found for found in lessons if found.note.important], left_out)


def add_memories(block: Block, start: Start) -> None:
    """A few, where the lessons have left room. The others come with a prompt that they bear on."""
    use, groups = _use(start), (Newest.PROJECT_MEMORIES, Newest.PREFERENCES, Newest.MEMORIES)
    hot = [key for key, tier in use.tiers.items() if tier == "hot"]
    memories = _of_groups(start, *groups, limit=_MEMORIES_WEIGHED + len(start.spared))
    memories += newest(start.sources, start.scope, Newest.MEMORIES, _MEMORIES_WEIGHED, ids=hot) if hot else []
    memories = [each for each in memories if each.note.id not in start.spared]
    wanted = {each.note.id: each for each in memories if not (start.sees_tools and _frees_its_place(each.note))}
    places = _MEMORIES
    for found, reasons in _ranked(wanted.values(), start, use, {}):
        if places and block.fits((item := found.item(reasons)).line) and block.add(item):
            places -= 1


def add_newly_learned(block: Block, start: Start, since: float) -> None:
    """The lessons of other sessions that came too late for this one's start."""
    own, places = f"{start.scope.except_session}:", _NEWLY_LEARNED
    for group in (Newest.PATTERNS, Newest.LONE_CORRECTIONS):
        for found in newest(start.sources, start.scope, group, _WEIGHED, learned_since=int(since)):
            item = found.item({"new": 1.0})
            is_due = not (start.sees_tools and _frees_its_place(found.note))
            if places and is_due and not any(key.startswith(own) for key in item.covers) and block.add(item):
                places -= 1


def _frees_its_place(note: Note) -> bool:
    """What the person wrote is taken at its word. A draft must bring the lesson in time.

    A lesson that had to be said again is not left to a draft that nobody has checked.
    """
    if not note.applies_to or note.kind == "correction":
        return False
    is_checked = note.accepted or note.proof_count <= 1
    return note.by == "person" or (is_checked and comes_in_time(note.applies_to))


def _of_groups(start: Start, *groups: Newest, limit: int = 1000) -> list[Found]:
    """A lesson that was shared stands in two knowledge bases, and counts once."""
    found: dict[str, Found] = {}
    for each in (each for group in groups for each in newest(start.sources, start.scope, group, limit)):
        found.setdefault(each.note.id, each)
    return list(found.values())


def _ranked(
    notes: Iterable[Found], start: Start, use: _Use, left_out: dict[str, str]
) -> list[tuple[Found, dict[str, float]]]:
    def best_first(pair: tuple[Found, dict[str, float]]) -> tuple[float, float, str]:
        return -sum(pair[1].values()), _age(pair[0].note.last_said, start.now), pair[0].note.id

    ranked = sorted(((found, _reasons(found.note, start, use)) for found in notes), key=best_first)
    left_out |= {found.note.id: OVER_BUDGET for found, _ in ranked[_WEIGHED:]}
    return sorted(((found, why | _closer_reasons(found, start)) for found, why in ranked[:_WEIGHED]), key=best_first)


def _reasons(note: Note, start: Start, use: _Use) -> dict[str, float]:
    reasons = {
        "proof": math.log2(max(note.proof_count, 1)),
        "recent": _recency(note.last_said, start.now),
        "broken": _recency(use.broken.get(note.id), start.now),
        "hot": {"hot": 1.0, "cold": -1.0}.get(use.tiers.get(note.id, ""), 0.0),
        "lesson": {"pattern": 1.0, "correction": 0.75}.get(note.kind, 0.5 * (note.type == "preference")),
        "project": 0.25 * bool(note.project),
        "accepted": 0.5 * note.accepted,
        "long": -0.5 * math.log2(max(len(note.text) / _SHORT_LINE, 1)),
    }
    return {name: value for name, value in reasons.items() if value}


def _closer_reasons(found: Found, start: Start) -> dict[str, float]:
    note, reasons = found.note, {}
    if start.branch and start.branch in {each.source.get("branch") for each in (note, *found.evidence)}:
        reasons["branch"] = 0.5
    if start.sees_tools and note.proof_count <= 1 and comes_in_time(needed_at(note)):
        reasons["can come later"] = -1.0
    return reasons


def _without_twins(
    ranked: Sequence[tuple[Found, dict[str, float]]], given: Sequence[Found], left_out: dict[str, str]
) -> list[tuple[Found, dict[str, float]]]:
    """Of two that say the same, the fuller stays, in the place of the better."""
    kept: list[tuple[Found, dict[str, float]]] = []
    for found, reasons in ranked:
        lesson, earlier = found.note.lesson, [each.note for each, _ in kept]
        fuller = (note for note in (*earlier, *(each.note for each in given)) if says_no_more(lesson, note.lesson))
        if twin := next(fuller, None):
            left_out[found.note.id] = f"says the same as {twin.id}"
        elif twin := next((note for note in earlier if says_no_more(note.lesson, lesson)), None):
            left_out[twin.id] = f"says the same as {found.note.id}"
            kept[earlier.index(twin)] = (found, reasons)
        else:
            kept.append((found, reasons))
    return kept


def _use(start: Start) -> _Use:
    tiers: dict[str, str] = {}
    broken: dict[str, datetime] = {}
    with contextlib.suppress(Unavailable, OSError):  # Recording the injection meets the same failure, and reports it.
        for source in start.sources:
            activity = Activity(str(source.index.store.root), 0.1)
            tiers |= {key: tier for key, (tier, _) in activity.tiers().items()}
            since = start.now - timedelta(days=3 * _HALF_LIFE_DAYS)
            broken |= activity.last_times(("watched", "warned", "blocked"), since)
    return _Use(tiers, broken)


def _more_line(more: int) -> str:
    return f"{count(more, 'more rule')}: `reflect recall TOPIC`. `reflect why ID` shows where a rule came from."


def _age(moment: datetime | None, now: datetime) -> float:
    """In days."""
    return max((now - moment) / timedelta(days=1), 0) if moment else math.inf


def _recency(moment: datetime | None, now: datetime) -> float:
    return math.pow(0.5, _age(moment, now) / _HALF_LIFE_DAYS)
