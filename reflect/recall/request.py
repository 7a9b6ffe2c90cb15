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
from reflect.model.text import estimate_tokens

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
            tests += [(f"n.{column} {AMONG}", among(allowed))] * bool(allowed)
        tagged = "EXISTS (SELECT 1 FROM links WHERE kind = 'tag' AND target = ? AND note = n.key)"
        tests += [(tagged, link_name(tag)) for tag in self.tags]
        for column, bounds in (("p.at", self.occurred), ("n.learned", self.learned)):
            tests += [
                (f"{column} {sign} ?", at.timestamp()) for sign, at in zip((">=", "<="), bounds, strict=True) if at
            ]
        if self.except_session:
            tests.append(("(n.kind != 'episode' OR instr(coalesce(p.turn, ''), ?) != 1)", f"{self.except_session}:"))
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

    @property
    def id(self) -> str:
        return self.note.id

    def heading(self) -> str:
        note = self.note
        dates = [f"happened {format_day(self.at)}"] * bool(note.occurred_at) + [
            f"learned {format_day(note.learned_at)}"
        ]
        labels = [note.type or note.kind, *[note.status] * (note.status != "active"), *dates]
        labels += [f"proved {note.proof_count}×"] * (note.proof_count > 1)
        labels += [self.origin] * (self.origin in ("project", "team"))
        return f"[{note.id}] {' · '.join(labels)}"

    def printed(self) -> str:
        lines = [line for line in self.text.removeprefix("# ").splitlines() if line.strip()]
        return "\n  ".join([self.heading(), *lines]) + "\n\n"

    def to_json(self) -> dict[str, Any]:
        return {**self.note.to_json(), "text": self.text, "score": round(self.score, 4), "origin": self.origin}


@dataclass(frozen=True)
class Recall:
    results: list[Hit]
    trace: str
    """The id under which `reflect trace` finds the explanation."""
    explanation: Mapping[str, Any] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    """What the person should know about this answer, such as that it came from keywords alone."""

    @property
    def tokens(self) -> int:
        return sum(estimate_tokens(hit.text) for hit in self.results)

    def to_json(self, *, explain: bool = False) -> dict[str, Any]:
        answer = {"results": [hit.to_json() for hit in self.results], "trace": self.trace, "notices": [*self.notices]}
        return {**answer, "explain": self.explanation} if explain else answer
