"""The filters of a search."""

from dataclasses import dataclass
from datetime import datetime

from reflect.errors import InvalidInput
from reflect.index.catalogue import AMONG, among
from reflect.index.passages import link_name
from reflect.model.note import TYPES
from reflect.text.strings import printable


@dataclass(frozen=True)
class Scope:
    """Which notes may answer. It applies inside each retriever, before that one's cut-off."""

    projects: tuple[str, ...] | None = None
    """Notes of these projects, and those of none. None allows every project."""
    kinds: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    contexts: tuple[str, ...] | None = None
    """Notes with one of these contexts; the empty string stands for those that have none."""
    occurred: tuple[datetime | None, datetime | None] = (None, None)
    learned: tuple[datetime | None, datetime | None] = (None, None)
    as_of: datetime | None = None
    inactive: bool = False
    """Also what is pending, superseded, expired or without evidence."""
    unasked: bool = False
    """For injection: leaves out too the words behind a lesson that the person has deleted."""
    except_session: str | None = None
    """Leaves out this session's own episode."""
    outside_projects: bool = False
    """`projects` is only a folder that is no repository. If no note names it, the search is of every project."""
    caller: str | None = None
    """Who asks a server. It filters nothing, and stands in the trace to say whose that is."""

    def __post_init__(self) -> None:
        if unknown := [name for name in self.types if name not in TYPES]:
            raise InvalidInput(f"{unknown[0]!r} is not a type of note", f"The types are {', '.join(TYPES)}.")

    def sql(self) -> tuple[str, list[object]]:
        """A condition on `notes n` and `passages p`, and its parameters."""
        tests: list[tuple[str, object]] = []
        if self.projects is not None:
            tests.append((f"(n.project IS NULL OR n.project {AMONG})", among(self.projects)))
        if self.contexts is not None:
            tests.append((f"coalesce(n.context, '') {AMONG}", among(self.contexts)))
        for column, allowed in (("kind", self.kinds), ("type", self.types)):
            if allowed:
                tests.append((f"n.{column} {AMONG}", among(allowed)))
        tagged = "EXISTS (SELECT 1 FROM links WHERE kind = 'tag' AND target = ? AND note = n.key)"
        tests += [(tagged, link_name(tag)) for tag in self.tags]
        for column, (start, end) in (("p.at", self.occurred), ("n.learned", self.learned)):
            if start:
                tests.append((f"{column} >= ?", start.timestamp()))
            if end:
                tests.append((f"{column} <= ?", end.timestamp()))
        if self.except_session:
            own_turns = f"{printable(self.except_session)}:"
            tests.append(("(n.kind != 'episode' OR instr(coalesce(p.turn, ''), ?) != 1)", own_turns))
        tests += self._in_force()
        return " AND ".join(test for test, _ in tests) or "1", [value for _, value in tests]

    def _in_force(self) -> list[tuple[str, object]]:
        muted = "NOT EXISTS (SELECT 1 FROM muted m WHERE m.turn = p.turn AND {})"
        if self.as_of:
            moment = self.as_of.timestamp()
            tests: list[tuple[str, object]] = [("iif(n.was_said, p.at, n.learned) <= ?", moment)]
            ended = [("(n.usable OR n.until > ?)", moment), (muted.format("m.until <= ?"), moment)]
            return tests if self.inactive else [*tests, *ended]
        if self.inactive:
            return []
        return [("n.usable = ?", 1), (muted.format("(m.why = 'ended' OR ?)"), self.unasked)]
