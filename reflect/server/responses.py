"""The shapes that the API answers with, for its OpenAPI document. Each is an object, so that it can grow."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow")


class Failure(Reply):
    error: str
    remedy: str


class Note(Reply):
    id: str
    kind: str
    path: str
    text: str
    status: str
    confidence: float
    by: str
    accepted: bool
    title: str | None = None
    type: str | None = None
    project: str | None = None
    context: str | None = None
    author: str | None = None
    occurred_at: str | None = None
    learned_at: str | None = None
    tags: list[str] = []
    source: dict[str, Any] = {}


class Hit(Note):
    score: float


class Trace(Reply):
    id: str
    at: str
    query: str
    results: list[dict[str, Any]]


class Traces(Reply):
    traces: list[Trace]


class Recall(Reply):
    results: list[Hit]
    trace: str
    notices: list[str]
    explain: Trace | None = None


class Answer(Reply):
    answer: str
    citations: list[Hit]
    quoted: bool


class Notes(Reply):
    notes: list[Note]
    total: int
    next_offset: int | None


class Counts(Reply):
    counts: dict[str, dict[str, int]]


class Applied(Reply):
    paths: list[str]
    commit: str | None
    diff: str
    dry_run: bool


class Saved(Applied):
    note: Note


class SavedBatch(Applied):
    notes: list[Note]


class NoteFile(Reply):
    text: str
    version: str


class EditConflict(Failure):
    yours: str | None = None
    current: NoteFile | None = None


class Commit(Reply):
    id: str
    at: str
    author: str
    subject: str
    body: str
    paths: list[str]
    diff: str | None = None


class Log(Reply):
    commits: list[Commit]


class Undone(Applied):
    undone: Commit


class Why(Reply):
    note: Note
    evidence: list[dict[str, Any]]
    derived: list[dict[str, Any]]
    history: list[Commit]
    use: dict[str, Any]


class PendingTurn(Reply):
    id: str
    text: str
    previous: str
    next: str
    score: float
    source: dict[str, Any]


class Pending(Reply):
    turns: list[PendingTurn]


class Proposal(Note):
    why: str
    rivals: list[Note]


class Proposals(Reply):
    proposals: list[Proposal]


class Problem(Reply):
    path: str
    line: int | None
    message: str
    severity: str


class Problems(Reply):
    problems: list[Problem]


class Report(Applied):
    turns: int
    corrections: list[str]
    patterns: list[str]
    pending: int
    problems: list[Problem]


class Caller(Reply):
    name: str | None
    role: str
    namespace: str
    read_only: bool
    contexts: list[str] | None


class MirrorVersions(Reply):
    versions: dict[str, str]


class MirrorFiles(Reply):
    files: dict[str, str]


class Health(Reply):
    status: str
    version: str
    notices: list[str]


FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": description}
    for status, description in {
        400: "The body cannot be read.",
        401: "The token is missing, unknown or revoked.",
        403: "The caller may not do this.",
        404: "There is no such thing, or the caller cannot see it.",
        409: "The files are not in the state that the change was made for.",
        413: "The request is too large.",
        422: "A value cannot be used.",
        429: "Too many requests.",
        503: "Not now. It is safe to send again.",
    }.items()
}
