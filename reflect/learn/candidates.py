"""What a judge has noted and is not in force: lessons that may be meant for one task, and routines. Local state."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from reflect.model.note import digest
from reflect.state.turn_log import TurnLog


class Saying(NamedTuple):
    """One time that the person said something."""

    turn: str
    quote: str

    @property
    def hash(self) -> str:
        """What the ledger records of it. One turn can say several things, which are decided apart."""
        return digest(self.turn, self.quote, length=12)


@dataclass(frozen=True)
class Candidate:
    """A `maybe` or a `routine`, with the turns that say it."""

    id: str
    project: str | None
    kind: str
    text: str
    said: Sequence[Saying]

    def said_again(self, said: Sequence[Saying]) -> "Candidate":
        return replace(self, said=list({saying.turn: saying for saying in (*self.said, *said)}.values()))


class Candidates:
    """They move on with the turn log, so a dry run leaves none behind."""

    def __init__(self, log: TurnLog) -> None:
        self._database = log.database

    def all(self) -> list[Candidate]:
        """Oldest first. A candidate is in the project that its first turn is in now, and goes with its last turn."""
        query = """SELECT c.id, s.project, c.kind, c.text, j.value FROM candidates c, json_each(c.said) j
                   JOIN said s ON s.id = json_extract(j.value, '$[0]') ORDER BY c.rowid, j.key"""
        found: dict[str, Candidate] = {}
        for key, project, kind, text, saying in self._database.execute(query):
            known = found.get(key) or Candidate(key, project, kind, text, ())
            found[key] = known.said_again([Saying(*json.loads(saying))])
        return list(found.values())

    def of(self, project: str | None) -> list[Candidate]:
        return [candidate for candidate in self.all() if candidate.project == project]

    def put(self, candidate: Candidate) -> None:
        row = (candidate.id, candidate.kind, candidate.text, json.dumps(candidate.said, ensure_ascii=False))
        self._database.execute("REPLACE INTO candidates VALUES (?, ?, ?, ?)", row)

    def remove(self, key: str) -> None:
        self._database.execute("DELETE FROM candidates WHERE id = ?", (key,))
