"""The human turns that have been ranked, and which of them still wait for a judge."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from reflect.index.catalogue import AMONG, among
from reflect.index.index import Index
from reflect.learn.candidates import Candidates
from reflect.learn.user_turns import RESENT_SECONDS, UserTurn
from reflect.model.dates import format_time
from reflect.model.ledger import Entry, in_force
from reflect.state.turn_log import Part, TurnLog, open_turn_log

DECIDING = ("learn", "verdict", "undo")
"""The ledger actions that say whether a turn has been dealt with."""
READ = "read"
"""The ledger action for the turns of a page that a judge has read."""
MOST_COMPARED = 500
_LARGEST_SHARE = 0.4
"""Of a person's turns. The ranking's threshold is absolute, and lets more through for some people than for others."""
_LEAST_ROOM, _WEAK_SCORE = 100, 0.1


@dataclass(frozen=True)
class Ranked:
    """A turn, and what the ranking made of it."""

    said: UserTurn
    score: float
    shortlisted: bool
    repeat_of: str | None = None
    """The id of a turn from another session that seems to say the same."""
    lesson: str | None = None
    """How a judge has worded it, as something that may be a lesson."""

    def to_json(self) -> dict[str, Any]:
        """As `reflect pending --json` shows it."""
        said = self.said
        calls = [call.command or f"edit {call.writes[0].path}" for call in said.before[-3:]]
        return {
            "id": said.id,
            "text": said.text,
            "previous": said.previous,
            "next": said.next,
            "score": round(self.score, 3),
            "source": {**said.source, "file": said.file},
            "project": said.project,
            "at": said.at and format_time(said.at),
            "calls": [call[:200] for call in calls],
            "repeat_of": self.repeat_of,
            "lesson": self.lesson,
        }


def decided(entries: Iterable[Entry]) -> set[str]:
    """The turns that became a correction or were turned down. This is in the ledger, so it outlives the local state."""
    deciding = (entry for entry in in_force(entries) if entry.action in ("learn", "verdict"))
    return {turn for entry in deciding for turn in entry.evidence}


def read_turns(entries: Iterable[Entry]) -> set[str]:
    """The turns that a judge has read. Undoing what came of them does not have them paid for again."""
    return {turn for entry in entries if entry.action == READ for turn in entry.evidence}


class Shortlist:
    """Every ranked turn, in the local state."""

    def __init__(self, log: TurnLog) -> None:
        self._database = log.database
        self._candidates = Candidates(log)

    def put(self, ranked: Ranked) -> None:
        """Adds a turn, or replaces its rating."""
        said = ranked.said
        head = (said.id, said.words, said.session, said.project, said.at and said.at.timestamp())
        rating = (ranked.score, ranked.shortlisted, ranked.repeat_of)
        stored = json.dumps(said.to_json(), ensure_ascii=False)
        columns = "id, words, session, project, at, score, shortlisted, repeat_of, said"
        self._database.execute(f"REPLACE INTO said ({columns}) VALUES (?{', ?' * 8})", (*head, *rating, stored))

    def drop_taken_back(self, part: Part) -> None:
        """Forgets the turns that a transcript turned out not to hold, such as a prompt that was edited afterwards."""
        lines = among(str(turn.line) for turn in part.turns if turn.role == "user")
        held = f"json_extract(said, '$.file') = ? AND CAST(json_extract(said, '$.line') AS TEXT) NOT {AMONG}"
        self._database.execute(f"DELETE FROM said WHERE session = ? AND {held}", (part.session.id, part.file, lines))

    def by_id(self, ids: Iterable[str]) -> dict[str, Ranked]:
        """Those of these turns that are known."""
        return {ranked.said.id: ranked for ranked in self._select(f"id {AMONG}", among(ids))}

    def at_lines(self, lines: Iterable[int]) -> list[UserTurn]:
        """The turns that are on one of these lines of their transcripts."""
        where = f"CAST(json_extract(said, '$.line') AS TEXT) {AMONG}"
        return [ranked.said for ranked in self._select(where, among(map(str, lines)))]

    def same_words(self, said: UserTurn) -> list[UserTurn]:
        """Earlier turns that this one could be a copy or a second try of."""
        near = "at IS NULL OR ?2 IS NULL OR abs(at - ?2) <= ?3 OR json_extract(said, '$.history') = ?4"
        moment = said.at and said.at.timestamp()
        found = self._select(f"words = ?1 AND ({near})", said.words, moment, RESENT_SECONDS, said.history)
        return [ranked.said for ranked in found]

    def comparable(self, project: str | None, new: Sequence[str]) -> list[Ranked]:
        """The turns of a project that the `new` ones could repeat: one another, and the best and the latest others.

        There is a limit so that a run costs no more after a year than after a month.
        """
        earlier = f"SELECT id FROM said WHERE project IS ? AND shortlisted AND id NOT {AMONG}"
        ids = set(new)
        for order in ("score", "at"):
            query = f"{earlier} ORDER BY {order} DESC, id LIMIT {MOST_COMPARED}"
            ids.update(key for (key,) in self._database.execute(query, (project, among(new))))
        return list(self.by_id(ids).values())

    def unread(self, read: set[str], projects: Sequence[str] | None, *, only_shortlisted: bool) -> list[UserTurn]:
        """What a judge has yet to read: every turn of the person's but the mere go-aheads, which score 0."""
        where, values = _in_projects(projects)
        query = f"SELECT id FROM said WHERE score > 0 AND (shortlisted OR NOT ?) AND {where}"
        ids = [key for (key,) in self._database.execute(query, (only_shortlisted, *values)) if key not in read]
        return [ranked.said for ranked in self.by_id(ids).values() if not ranked.said.doubtful]

    def typed(self, read: set[str]) -> list[tuple[str, str, str | None, str]]:
        """The id, session, project and text of the person's own turns that no judge has read, as spoken."""
        own = "NOT json_extract(said, '$.doubtful') AND json_extract(said, '$.resends') IS NULL"
        query = f"SELECT id, session, project, json_extract(said, '$.text') FROM said WHERE score > 0 AND {own}"
        return [row for row in self._database.execute(f"{query} ORDER BY at, id") if row[0] not in read]

    def waiting_ids(
        self, entries: Sequence[Entry], projects: Sequence[str] | None = None, *, maybes: bool = True
    ) -> list[str]:
        """Best first, with a likely repeat straight after the turn that it repeats.

        Of the turns that a judge has read, only its `maybes` wait.
        """
        done, noted = decided(entries), self._maybes() if maybes else {}
        left_out = done | (read_turns(entries) | self._overflow(done)).difference(noted)
        where, values = _in_projects(projects)
        order = f"id {AMONG} DESC, score + 0.1 * (repeat_of NOT NULL) DESC, id"
        query = f"SELECT id, repeat_of FROM said WHERE (shortlisted OR id {AMONG}) AND {where} ORDER BY {order}"
        found = self._database.execute(query, (among(noted), *values, among(noted)))
        rows = {key: twin for key, twin in found if key not in left_out}
        return list(dict.fromkeys(each for key, twin in rows.items() for each in (key, twin) if each in rows))

    def in_order(self, ids: Sequence[str]) -> list[Ranked]:
        """These turns, all of which must be known."""
        found, maybes = self.by_id(ids), self._maybes()
        return [replace(found[key], lesson=maybes.get(key)) for key in ids]

    def _maybes(self) -> dict[str, str]:
        maybes = (candidate for candidate in self._candidates.all() if candidate.kind == "maybe")
        return {saying.turn: candidate.text for candidate in maybes for saying in candidate.said}

    def _overflow(self, done: set[str]) -> set[str]:
        """The weakest turns beyond the shortlist's share. Decided turns still count, so judging lets no more in."""
        turns, listed = self._database.execute("SELECT count(*), total(shortlisted) FROM said").fetchone()
        excess = int(listed) - max(int(_LARGEST_SHARE * turns), _LEAST_ROOM)
        if excess <= 0:
            return set()
        query = "SELECT id FROM said WHERE shortlisted AND score < ? AND repeat_of IS NULL ORDER BY score, id"
        weak = (key for (key,) in self._database.execute(query, (_WEAK_SCORE,)).fetchall() if key not in done)
        return set(islice(weak, excess))

    def _select(self, where: str, *values: object) -> list[Ranked]:
        query = f"SELECT said, score, shortlisted, repeat_of FROM said WHERE {where} ORDER BY at, id"
        rows = self._database.execute(query, values)
        return [Ranked(UserTurn.from_json(json.loads(row[0])), row[1], bool(row[2]), row[3]) for row in rows]


def _in_projects(projects: Sequence[str] | None) -> tuple[str, tuple[str, ...]]:
    return ("1", ()) if projects is None else (f"(project IS NULL OR project {AMONG})", (among(projects),))


def waiting_ids(index: Index, log: TurnLog, projects: Sequence[str] | None = None, *, maybes: bool = True) -> list[str]:
    """The turns that wait for a judge, in these projects or in all, best first."""
    return Shortlist(log).waiting_ids(index.entries(*DECIDING, READ), projects, maybes=maybes)


def waiting_turns(index: Index, projects: Sequence[str] | None = None, limit: int | None = None) -> list[Ranked]:
    """The first of the turns that `waiting_ids` names."""
    with open_turn_log(str(index.store.root)) as log:
        return Shortlist(log).in_order(waiting_ids(index, log, projects)[:limit])
