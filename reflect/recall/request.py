"""What a caller asks of recall, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from reflect.errors import InvalidInput
from reflect.index.catalogue import AMONG, among
from reflect.index.passages import link_name
from reflect.model.dates import format_day
from reflect.model.note import TYPES, Note
from reflect.text.strings import estimate_tokens, one_line, printable

MAX_QUERY_CHARS = 10_000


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


@dataclass(frozen=True)
class Request:
    """One search: the question, where to look, and how much to give."""

    query: str
    scope: Scope = Scope()
    limit: int = 10
    budget: int | None = None
    """Characters."""
    max_tokens: int | None = None
    as_printed: bool = False
    """The budget counts each result's heading line as well as its text."""
    rerank: bool = False
    timeline: bool = False
    """In order of time, whatever the query's wording."""
    vectors: bool = True
    """False answers from keywords alone, and never loads a model."""
    suggested: tuple[str, ...] = ()
    """Note ids from another search engine, best first. They join the fusion, if the scope allows them."""

    def __post_init__(self) -> None:
        if len(self.query) > MAX_QUERY_CHARS:
            raise InvalidInput(f"the query has {len(self.query):,} characters; the limit is {MAX_QUERY_CHARS:,}")
        if not self.query.strip() and not self.timeline:
            raise InvalidInput("the query is empty")
        if self.limit < 1 or min(self.budget or 0, self.max_tokens or 0) < 0:
            raise InvalidInput("the limit must be 1 or more, and a budget 0 or more")


@dataclass(frozen=True)
class Hit:
    """One result of a recall."""

    note: Note
    score: float
    text: str
    """The whole note, or the best passages of a long one."""
    origin: str = "personal"
    """Which knowledge base holds it: `personal`, `project`, `team` or `named`."""
    at: datetime | None = None
    """When it happened. For an episode, when the first of these passages was said."""
    coverage: float = 0.0
    """The share of the query's keywords that its best passage holds, each weighted by its rarity."""
    similarity: float | None = None
    """That passage's cosine with the query."""
    root: str = ""
    """The folder of the knowledge base that holds it."""

    @property
    def id(self) -> str:
        """The note's id."""
        return self.note.id

    def heading(self) -> str:
        """One line with the id, the type and both dates."""
        note = self.note
        labels = [note.type or note.kind]
        if note.status != "active":
            labels.append(note.status)
        if note.occurred_at:
            labels.append(f"happened {format_day(self.at)}")
        labels.append(f"learned {format_day(note.learned_at)}")
        if note.proof_count > 1:
            labels.append(f"proved {note.proof_count}×")
        if self.origin in ("project", "team"):
            labels.append(self.origin)
        return f"[{one_line(note.id)}] {' · '.join(labels)}"

    def printed(self) -> str:
        """The heading and the indented text, as `reflect recall` shows them."""
        lines = [line for line in self.text.removeprefix("# ").splitlines() if line.strip()]
        return "\n  ".join([self.heading(), *lines]) + "\n\n"

    def to_json(self) -> dict[str, Any]:
        """The note's JSON, with `score` and `origin`."""
        return {**self.note.to_json(), "text": self.text, "score": round(self.score, 4), "origin": self.origin}


@dataclass(frozen=True)
class Recall:
    """The answer to a search: its results, best first or in order of time, and how they came about."""

    results: list[Hit]
    trace: str
    """The id under which `reflect trace` finds the explanation."""
    explanation: Mapping[str, Any] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    """What the person should know about this answer, such as that it came from keywords alone."""

    @property
    def tokens(self) -> int:
        """An estimate for the texts of all the results."""
        return sum(estimate_tokens(hit.text) for hit in self.results)

    def to_json(self, *, explain: bool = False) -> dict[str, Any]:
        """As `reflect recall --json` prints it."""
        answer = {"results": [hit.to_json() for hit in self.results], "trace": self.trace, "notices": [*self.notices]}
        return {**answer, "explain": self.explanation} if explain else answer
