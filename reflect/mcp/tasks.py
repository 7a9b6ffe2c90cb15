"""The tool for work that outlives a session. It cannot approve: that is the person's."""

from typing import Any, Literal

from reflect.api import KnowledgeBase
from reflect.mcp.tools import Tools, as_recalled


def register(tools: Tools) -> None:
    @tools.writes
    def task(
        kb: KnowledgeBase,
        action: Literal["start", "checkpoint", "pause", "resume", "merge", "finish", "list"],
        id: str = "",
        text: str = "",
        data: dict[str, Any] | None = None,
        branch: str | None = None,
    ) -> str:
        """Save long work so a later session can resume it. text is the title, step or outcome; for pause, a question
        that the user must approve. Parallel workers checkpoint to a branch each."""
        tasks = kb.tasks
        if action == "list":
            lines = [f"[{each.id}] {each.title} ({each.state})" for each in tasks.list(project=None)]
            return as_recalled("\n".join(lines)) if lines else "No open tasks."
        moved = {
            "start": lambda: tasks.start(text, data),
            "checkpoint": lambda: tasks.checkpoint(id, text, data, branch=branch),
            "pause": lambda: tasks.pause(id, approval=text or None),
            "resume": lambda: tasks.resume(id),
            "merge": lambda: tasks.merge(id),
            "finish": lambda: tasks.finish(id, text),
        }[action]()
        return as_recalled(moved.describe()) if action in ("resume", "merge") else f"{moved.id} is {moved.state}."
