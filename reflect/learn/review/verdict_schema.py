"""The form in which an MCP tool and an HTTP route take a verdict. `parse_verdict` then checks what it says."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class GivenVerdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    lasting: bool = Field(description="It is a rule for future sessions, not a one-off request")
    lesson: str | None = Field(None, description="One imperative sentence")
    same_as: str | None = Field(None, description="Id of a pattern or turn that teaches the same")
    replaces: str | None = Field(None, description="Id of a pattern that it overrules")
    quote: str | None = Field(None, description="The user's exact words")
    guard: dict[str, Any] | None = Field(None, description="{command | path | content, instead}")
