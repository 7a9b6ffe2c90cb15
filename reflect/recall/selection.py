"""From ranked passages to the notes that are shown: boosts, and collapsing."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from reflect.errors import Unavailable
from reflect.index.passages import PASSAGE_CHARS
from reflect.index.scope import Scope
from reflect.index.view import FoundPassage, View
from reflect.model.confidence import freshness
from reflect.model.note import Note
from reflect.model.substance import same_substance
from reflect.state.activity import Activity

COLD_EPISODE_DAYS = 60
_PASSAGES, _PASSAGES_OF_EPISODE = 3, 6
_PASSAGE_SHARE = 0.6
_REQUEST_CHARS = 120
_COLD, _TAGGED = 0.85, 1.05
_BY_KIND = {"pattern": 1.15, "episode": 0.9, "skill": 0.9}
"""A lesson counts for more than the talk that it came from, or the skill that repeats it."""


@dataclass
class Pick:
    """A note with its best passages."""

    note: Note
    candidates: list[FoundPassage]
    """Best first."""
    score: float
    boosts: dict[str, float] = field(default_factory=dict)
    summary: str = ""
    """Shown in the place of its passages, where the question is about a session as a whole."""

    @property
    def best(self) -> FoundPassage:
        return self.candidates[0]

    @property
    def final(self) -> float:
        """The score with its boosts."""
        return math.prod(self.boosts.values(), start=self.score)

    def offered(self) -> list[tuple[FoundPassage, float]]:
        """The passages that are worth showing, best first, each with its share of the best one's worth."""
        best = self.best
        if self.summary or self._is_short:
            return [(best, 1.0)]
        good = [each for each in self.candidates if each.score >= _PASSAGE_SHARE * best.score]
        if not best.turn:  # In a conversation the turn beside a match is often the answer. In a document, not.
            good = [each for each in good if each is best or each.matched or each.lift >= best.lift > -1]
        shares: dict[FoundPassage, float] = {}
        for passage in good:
            for each in (passage, *self._answer_to(passage, shares)):
                shares.setdefault(each, passage.score / best.score if best.score else 1.0)
        return list(shares.items())[: _PASSAGES_OF_EPISODE if best.voice else _PASSAGES]

    def text(self, passages: Sequence[FoundPassage] = ()) -> str:
        """The whole of a short note, or else these passages in its own order: by default, all that it offers."""
        if self.summary or self._is_short:
            return self.summary or self.note.text or self.note.title
        shown = passages or [passage for passage, _ in self.offered()]
        parts = [passage.text for passage in sorted(shown, key=lambda passage: passage.ordinal)]
        if self.note.kind != "episode" and self.note.title not in self.best.text:
            parts.insert(0, f"# {self.note.title}")
        return "\n\n".join(parts)

    @property
    def _is_short(self) -> bool:
        return self.note.kind != "episode" and len(self.note.text) <= PASSAGE_CHARS

    def _answer_to(self, passage: FoundPassage, taken: Collection[FoundPassage]) -> list[FoundPassage]:
        """What the person asked is no answer, so it comes with the best of the agent's reply."""
        if passage.voice != "person" or not (len(passage.text) < _REQUEST_CHARS or "?" in passage.text):
            return []
        replies = [each for each in self.candidates if each.place == passage.place and each.by_agent]
        return [] if any(reply in taken for reply in replies) else replies[:1]


def choose(
    candidates: Sequence[FoundPassage], scope: Scope, now: datetime, wanted: int, dropped: dict[str, str]
) -> list[Pick]:
    """At least `wanted` different notes if there are so many, however many collapse into one."""
    count = wanted + wanted // 2
    while True:
        picks = [pick for pick in collapse(_pick_notes(candidates, now, count), dropped) if scope.shows(pick.note)]
        if len(picks) >= wanted or count >= len(candidates):
            return picks
        count *= 3


def _pick_notes(candidates: Sequence[FoundPassage], now: datetime, count: int) -> list[Pick]:
    """The best `count` notes. Boosts are bounded, so that an old exact answer still beats a fresh vague one."""
    grouped: dict[tuple[View, int], list[FoundPassage]] = defaultdict(list)
    for candidate in candidates:
        if len(grouped) < count or (candidate.view, candidate.note) in grouped:
            grouped[candidate.view, candidate.note].append(candidate)
    picks = []
    for view in dict.fromkeys(view for view, _ in grouped):
        notes, store = view.notes(key for owner, key in grouped if owner is view), view.source.index.store
        try:
            tiers = Activity(str(store.root), timeout=0.2).tiers(note.id for note in notes.values())
        except (Unavailable, OSError):
            tiers = {}  # Storing the trace meets the same failure, and reports it.
        half_lives = store.settings.half_life.as_mapping()
        for key, note in notes.items():
            own = grouped[view, key]
            boosts = {
                "confidence": 0.95 + 0.1 * note.confidence,
                "freshness": 0.95 + 0.05 * freshness(note, now, half_lives),
                "tag": _TAGGED if "labels" in own[0].scores else 1.0,
                "kind": _BY_KIND.get(note.kind, 1.0),
                "cold": _COLD if tiers.get(note.id, (default_tier(note, now),))[0] == "cold" else 1.0,
            }
            picks.append(Pick(note, own, own[0].score, {name: boost for name, boost in boosts.items() if boost != 1}))
    return ordered(picks)


def ordered(picks: Sequence[Pick]) -> list[Pick]:
    """Best first."""
    return sorted(picks, key=lambda pick: (-pick.final, pick.best.order))


def default_tier(note: Note, now: datetime) -> str:
    """Where a note stands until use moves it or the person pins it."""
    old_episode = note.kind == "episode" and note.when is not None and (now - note.when).days > COLD_EPISODE_DAYS
    return "cold" if note.kind == "knowledge" or old_episode else "warm"


def collapse(picks: Sequence[Pick], dropped: dict[str, str]) -> list[Pick]:
    """One lesson is shown once: as its pattern, else as its correction, else as the turn of its episode."""
    picks = _under_patterns(picks, dropped)
    quoted, found = _quoted_turns(picks), {pick.note.id for pick in picks}
    kept: list[Pick] = []
    alike: dict[tuple[object, ...], list[tuple[Pick, str]]] = defaultdict(list)
    for pick in picks:
        if pick.note.kind in ("pattern", "skill") and any(other.note.id == pick.note.id for other in kept):
            continue  # The copy that was shared with a team.
        is_checklist = pick.note.kind == "skill" and not pick.note.sources
        if is_checklist and (rules := set(pick.note.standing.evidence)) and rules <= found:
            dropped[pick.note.id] = "shown as its patterns"
            continue
        if pick.note.kind == "episode":
            first = pick.best
            pick.candidates = [each for each in pick.candidates if each.turn not in quoted]
            if first.turn in quoted:  # The turns without a match were found only for standing beside that one.
                pick.candidates = [each for each in pick.candidates if each.matched]
            if not pick.candidates:
                dropped[pick.note.id] = f"quoted by {quoted[first.turn or '']}"
                continue
            pick.score = pick.best.score
        text = pick.text()
        # The same words on another day are another event.
        day = pick.best.at // 86400 if pick.note.type == "event" else None
        peers = alike[day, *re.findall(r"\d+", text)]
        if twin := next((other for other, its_text in peers if _near_copies(its_text, text)), None):
            if twin.note.id != pick.note.id:
                dropped[pick.note.id] = f"a near copy of {twin.note.id}"
            continue
        peers.append((pick, text))
        kept.append(pick)
    return ordered(kept)


def _near_copies(a: str, b: str) -> bool:
    if abs(len(a) - len(b)) > 12 or len(set(a.casefold().split()) ^ set(b.casefold().split())) > 8:
        return False
    return same_substance(a, b)


def _under_patterns(picks: Sequence[Pick], dropped: dict[str, str]) -> list[Pick]:
    """Puts a correction's pattern in its place, even one that the search did not find."""
    present = {(pick.best.view.source.index, pick.note.id): pick for pick in picks}
    kept = []
    for pick in picks:
        if pick.note.kind != "correction":
            kept.append(pick)
            continue
        derived = [other.note.id for other in picks if pick.note.id in other.note.derived_from]
        for lesson in (*pick.note.supports, *derived):
            key = (pick.best.view.source.index, lesson)
            if key not in present and (fetched := _in_place_of(pick, lesson)):
                present[key] = fetched
                kept.append(fetched)
            if pattern := present.get(key):
                pattern.score = max(pattern.score, pick.score)
                dropped[pick.note.id] = f"shown as {lesson}"
                break
        else:
            kept.append(pick)
    return ordered(kept)


def _in_place_of(correction: Pick, pattern_id: str) -> Pick | None:
    """The pattern, if it is in scope, with the reasons for which its correction was found."""
    found = correction.best
    for candidate in found.view.of_ids([pattern_id])[:1]:
        if note := found.view.notes([candidate.note]).get(candidate.note):
            candidate.parts, candidate.scores = dict(found.parts), dict(found.scores)
            candidate.matched, candidate.cosine = dict(found.matched), found.cosine
            return Pick(note, [candidate], 0.0, {**correction.boosts, "kind": _BY_KIND["pattern"]})
    return None


def _quoted_turns(picks: Sequence[Pick]) -> dict[str, str]:
    """Each turn that stands behind one of these lessons, with that lesson's id."""
    quoted: dict[str, str] = {}
    for pick in picks:
        if pick.note.kind in ("pattern", "correction"):
            quoted |= dict.fromkeys(pick.best.view.quoted_turns(pick.note), pick.note.id)
    return quoted
