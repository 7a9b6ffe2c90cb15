"""What a caller asks of recall, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from reflect.errors import InvalidInput
from reflect.index.scope import Scope
from reflect.model.dates import format_day, format_time
from reflect.model.note import Note
from reflect.text.strings import estimate_tokens, one_line

MAX_QUERY_CHARS = 10_000
_TITLE_CHARS = 60


@dataclass(frozen=True)
class Request:
    """One search: the question, where to look, and how much to give."""

    query: str
    scope: Scope = field(default_factory=Scope)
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
    counted: bool = True
    """False keeps no trace and counts no use, for a search that is only shown again."""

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
    answers: bool = False
    """Whether it is near enough to the question, in words or in meaning, to be offered as an answer."""

    @property
    def id(self) -> str:
        """The note's id."""
        return self.note.id

    def heading(self) -> str:
        """One line with the id, the type and both dates. For an episode, the day and the session's title."""
        note = self.note
        labels = [note.type or note.kind]
        if note.status != "active":
            labels.append(note.status)
        if note.kind == "episode":
            labels += [format_day(self.at), one_line(note.title, _TITLE_CHARS)]
        else:
            labels += [f"happened {format_day(self.at)}"] if note.occurred_at else []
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
        """The note's JSON, with `score`, `origin` and `at`."""
        return {
            **self.note.to_json(),
            "text": self.text,
            "score": round(self.score, 4),
            "origin": self.origin,
            "at": self.at and format_time(self.at),
        }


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
