"""The filters of a search."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from reflect.errors import InvalidInput
from reflect.index.catalogue import AMONG, among
from reflect.index.links import link_name
from reflect.model.dates import as_bare_date
from reflect.model.note import TYPES, Note
from reflect.text.strings import printable

Test = tuple[Any, ...]
"""SQL, and then its parameters."""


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
    """For injection: leaves out all that an agent said, and the words behind a lesson that the person has deleted."""
    except_session: str | None = None
    """Leaves out this session's own episode."""
    outside_projects: bool = False
    """`projects` is only a folder that is no repository. If no note names it, the search is of every project."""
    through_corrections: bool = False
    """A correction passes the kinds, types and tags if its pattern does, since a search shows that in its place."""
    zone: tzinfo | None = None
    """Whose days a query means. None is this machine's."""
    caller: str | None = None
    """Who asks a server. It filters nothing, and stands in the trace to say whose that is."""

    def __post_init__(self) -> None:
        if unknown := [name for name in self.types if name not in TYPES]:
            raise InvalidInput(f"{unknown[0]!r} is not a type of note", f"The types are {', '.join(TYPES)}.")

    def sql(self) -> tuple[str, list[object]]:
        """A condition on `notes n` and `passages p`, and its parameters."""
        tests: list[Test] = []
        if self.projects is not None:
            tests.append((f"(n.project IS NULL OR n.project {AMONG})", among(self.projects)))
        if self.contexts is not None:
            tests.append((f"coalesce(n.context, '') {AMONG}", among(self.contexts)))
        if self.kinds or self.types or self.tags:
            tests.append(self._labelled())
        for column, (start, end) in (("p.at", self.occurred), ("n.learned", self.learned)):
            if start:
                tests.append(compared(column, ">=", start))
            if end:
                tests.append(compared(column, "<=", end))
        if self.unasked:
            tests.append(("coalesce(p.voice, ?) = ?", "person", "person"))
        if self.except_session:
            own_turns = f"{printable(self.except_session)}:"
            tests.append(("(n.kind != 'episode' OR instr(coalesce(p.turn, ''), ?) != 1)", own_turns))
        tests += self._in_force()
        return _all_of(tests)

    def shows(self, note: Note) -> bool:
        """Whether the note itself has the kind, the type and the tags."""
        tags = {link_name(tag) for tag in note.tags}
        labels = ((note.kind, self.kinds), (note.type, self.types))
        allowed = all(own in wanted for own, wanted in labels if wanted)
        return allowed and tags.issuperset(map(link_name, self.tags))

    def _labelled(self) -> Test:
        own, values = self._labels("n")
        if not self.through_corrections:
            return own, *values
        its_pattern = f"""n.kind = 'correction' AND EXISTS (
            SELECT 1 FROM links l CROSS JOIN notes lesson ON lesson.id = l.target WHERE l.note = n.key
            AND +l.kind = 'evidence' AND lesson.kind = 'pattern' AND {self._labels("lesson")[0]})"""
        return f"({own} OR {its_pattern})", *values, *values

    def _labels(self, table: str) -> tuple[str, list[object]]:
        columns = {"kind": self.kinds, "type": self.types}
        tests: list[Test] = [(f"{table}.{name} {AMONG}", among(each)) for name, each in columns.items() if each]
        tagged = f"EXISTS (SELECT 1 FROM links WHERE kind = 'tag' AND target = ? AND note = {table}.key)"
        return _all_of([*tests, *((tagged, link_name(tag)) for tag in self.tags)])

    def _in_force(self) -> list[Test]:
        muted = "NOT EXISTS (SELECT 1 FROM muted m WHERE m.turn = p.turn AND {})"
        if self.as_of:
            moment = self.as_of.timestamp()
            tests = [compared("iif(n.was_said, p.at, n.learned)", "<=", self.as_of)]
            ended: list[Test] = [("(n.usable OR n.until > ?)", moment), (muted.format("m.until <= ?"), moment)]
            return tests if self.inactive else [*tests, *ended]
        if self.inactive:
            return []
        return [("n.usable = ?", 1), (muted.format("(m.why = 'ended' OR ?)"), self.unasked)]


def compared(column: str, operator: str, bound: datetime) -> Test:
    """A bare date is compared with the bound's own day, whatever zone that is in."""
    return f"{column} {operator} iif({column} % 86400 = 0, ?, ?)", as_bare_date(bound), bound.timestamp()


def _all_of(tests: list[Test]) -> tuple[str, list[object]]:
    return " AND ".join(test[0] for test in tests) or "1", [value for test in tests for value in test[1:]]
