"""The bodies that the API takes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from reflect.learn.review.verdict import Verdict
from reflect.recall.request import MAX_QUERY_CHARS

MAX_BATCH = 1000
Name = Annotated[str, Field(min_length=1, max_length=500)]
Names = Annotated[list[Name], Field(max_length=100)]
Text = Annotated[str, Field(min_length=1)]
When = Annotated[str, Field(max_length=100, description="Such as `2026-06-08` or `last Tuesday`.")]
Amount = Annotated[int, Field(ge=0, le=10**7)]
Counted = Annotated[
    bool, Field(description="False keeps no trace and counts no use, for a search that is shown again.")
]
Type = Literal["fact", "preference", "event", "entity", "relation", "procedure", "observation"]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Filters(Body):
    project: Name | None = Field(None, description="This project's notes and those of none. By default, all.")
    kinds: Names = []
    types: list[Type] = []
    tags: Names = []
    since: When | None = None
    until: When | None = None
    learned_since: When | None = None
    learned_until: When | None = None
    as_of: When | None = None
    inactive: bool = False
    timezone: Name | None = Field(
        None, description="Whose days are meant, as `Europe/Berlin`. By default the server's."
    )


class RecallRequest(Filters):
    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARS)]
    limit: Annotated[int, Field(ge=1, le=200)] = 10
    budget: Amount | None = Field(None, description="Characters.")
    max_tokens: Amount | None = None
    rerank: bool = False
    explain: bool = False
    counted: Counted = True


class TimelineRequest(Filters):
    topic: Annotated[str, Field(max_length=MAX_QUERY_CHARS)] = ""
    limit: Annotated[int, Field(ge=1, le=200)] = 30
    counted: Counted = True


class AskRequest(Filters):
    question: Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARS)]


class Writing(Body):
    dry_run: bool = Field(False, description="Returns the diff, and changes nothing.")


class Source(Body):
    host: Name | None = None
    session: Name | None = None
    line: Annotated[int, Field(ge=1, le=10**9)] | None = None
    branch: Name | None = None
    request: Name | None = Field(None, description="A key of the client's. A memory is written once for each.")


class Memory(Body):
    text: Text
    title: Name | None = None
    type: Type | None = None
    context: Name | None = Field(None, description="`team` (the default), `personal` or `agent:<name>`.")
    project: Name | None = None
    author: Name | None = None
    occurred_at: When | None = None
    tags: Names = []
    entities: Names = []
    important: bool = False
    half_life_days: Annotated[float, Field(ge=0, le=10**6)] | None = None
    source: Source | None = None


class RememberRequest(Memory, Writing):
    pass


class RememberBatchRequest(Writing):
    memories: Annotated[list[Memory], Field(min_length=1, max_length=MAX_BATCH)]


class NoteChange(Writing):
    id: Name = Field(description="Or the note's path, or a unique start or end of its id.")


class ForgetRequest(NoteChange):
    pass


class UndoRequest(Writing):
    commit: Name | None = Field(None, description="Of the change to take back. By default, the last.")


class CorrectRequest(NoteChange):
    text: Text
    occurred_at: When | None = None


class UpdateRequest(NoteChange):
    fields: Annotated[
        dict[Annotated[str, Field(pattern=r"^[a-z_]{1,40}(\.[a-z_]{1,40})?$")], str | bool | float | Names | None],
        Field(min_length=1, max_length=50, description="Null removes one. `guard.action` names a part of one."),
    ]


class RewriteRequest(NoteChange):
    text: Text
    version: Name = Field(description="As `/api/source` gave it.")


class ReviewRequest(Writing):
    verdicts: Annotated[list[Verdict], Field(min_length=1, max_length=MAX_BATCH)]


class Message(BaseModel):
    """One line of a plain transcript. A `cwd` is ignored."""

    role: Literal["user", "assistant", "tool", "system"]
    content: str | None = ""
    timestamp: When | None = None
    interrupted: bool = False
    tool_calls: list[dict[str, Any]] = []


class LearnRequest(Writing):
    session: Name
    project: Name | None = None
    messages: Annotated[list[Message], Field(min_length=1, description="The whole session so far.")]


class MirrorFilesRequest(Body):
    paths: Names
