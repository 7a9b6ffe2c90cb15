"""The tools that change notes. What they write is marked as the agent's."""

from typing import Annotated, Literal

from pydantic import Field

from reflect.mcp.tools import Memory, Tools

_Text = Annotated[str, Field(max_length=10_000)]


def register(tools: Tools) -> None:
    @tools.writes
    def remember(
        kb: Memory,
        text: _Text,
        type: Literal["fact", "preference", "event", "entity", "relation", "procedure", "observation"] | None = None,
        occurred_at: str | None = None,
        tags: list[str] | None = None,
        all_projects: bool = False,
    ) -> str:
        """Keep one self-contained fact for later sessions in this project."""
        project = None if all_projects else kb.current_project
        note = kb.remember(text, type=type, occurred_at=occurred_at, tags=tags or (), project=project)
        verb = "Remembered" if note.applied.paths else "Known already as"
        return f"{verb} {note.id}, for {note.project or 'every project'}."

    @tools.writes
    def correct(kb: Memory, id: str, text: _Text) -> str:
        """Replace a wrong or outdated memory. The old one stays in the history."""
        note = kb.correct(id, text)
        return f"{note.id} supersedes {', '.join(note.supersedes)}."

    @tools.writes
    def forget(kb: Memory, id: str) -> str:
        """Stop a note from being recalled. The user can undo this."""
        note = kb.forget(id)
        return f"Expired {note.id}." if note.applied.paths else f"{note.id} is expired already."
