"""The tools that look things up."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from reflect.api import KnowledgeBase
from reflect.mcp.tools import Memory, Tools, as_recalled
from reflect.model.dates import stored_day
from reflect.state import watcher_client
from reflect.text.strings import count, one_line, shorten

_MAX_CHARS = 9000
_LISTED = 12


def register(tools: Tools) -> None:
    @tools.reads
    def recall(
        kb: Memory,
        query: str,
        budget: Annotated[int | None, Field(ge=100, le=_MAX_CHARS, description="Characters")] = None,
        as_of: Annotated[str | None, Field(description="A date: what was believed then")] = None,
        all_projects: bool = False,
    ) -> str:
        """Search earlier sessions: the user's lessons, decisions and facts, and what was found and done."""
        arguments: dict[str, Any] = {"query": query, "as_printed": True, "explain": False, "budget": budget}
        arguments |= {"as_of": as_of, "project": "*" if all_projects else None}
        if tools.use_watcher and isinstance(kb, KnowledgeBase):
            answer = _through_watcher(kb, arguments)
        else:
            answer = kb.recall_for_display(**arguments)
        hint = answer["hint"].replace(" (--budget CHARS)", "").replace("--all-projects", "all_projects")
        found = "".join(answer["printed"])
        return "\n".join(filter(None, (found and as_recalled(found), hint, *answer["notices"])))

    @tools.reads
    def timeline(
        kb: Memory,
        topic: str = "",
        since: str | None = None,
        until: str | None = None,
        limit: Annotated[int, Field(ge=1, le=50)] = 20,
    ) -> str:
        """List what happened on a topic, or lately, in order of time."""
        hits = kb.timeline(topic, limit, since=since, until=until).results
        lines = (f"{hit.heading()}\n  {one_line(hit.text.removeprefix('# '), 160)}" for hit in hits)
        return as_recalled("\n".join(lines)) if hits else "Nothing found."

    @tools.reads
    def last(kb: Memory, limit: Annotated[int, Field(ge=1, le=10)] = 3) -> str:
        """Show where this project's latest sessions ended, and what was left open."""
        sessions = "\n\n".join(ending.printed() for ending in kb.last(limit))
        return as_recalled(sessions) if sessions else "No sessions yet."

    @tools.reads
    def why(kb: Memory, id: str) -> str:
        """Show one note in full, with its evidence and what derives from it."""
        return as_recalled(shorten("\n".join(_explained(kb.why(id))), _MAX_CHARS))


def _through_watcher(kb: KnowledgeBase, arguments: dict[str, Any]) -> dict[str, Any]:
    """Without a watcher it recalls here, and starts one for next time."""
    workspace, root = kb.workspace, str(kb.root)
    request = {**arguments, "cwd": workspace.cwd, "named": workspace.named}
    if workspace.confined and not request["project"]:  # Or the watcher would widen a plain folder to all projects.
        request["project"] = workspace.cwd
    answer = watcher_client.ask(root, "recall", request, timeout=30)
    if answer is None:
        answer = kb.recall_for_display(**arguments)
        if workspace.store.settings.watch:
            watcher_client.start(root)
    return answer


def _explained(why: Mapping[str, Any]) -> Iterator[str]:
    note = why["note"]
    standing = [why["status"], f"by {note['by']}", "accepted" if note["accepted"] else "not accepted"]
    yield f"[{why['id']}] {note['kind']} · {' · '.join(standing)} · confidence {why['confidence']['total']}"
    yield shorten(note["text"], _MAX_CHARS // 2)
    if guard := note.get("guard"):
        yield f"Guard: {', '.join(f'{name}: {value}' for name, value in guard.items())}"
    for part in ("evidence", "derived", "supersedes", "superseded_by"):
        if why[part]:
            yield f"{part.replace('_', ' ').capitalize()}:"
            yield from _listed(why[part])
    if used := [f"{kind} {why['use'][kind]}×" for kind in ("shown", "warned", "blocked") if why["use"][kind]]:
        yield f"Use: {', '.join(used)}"


def _listed(notes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for note in notes[-_LISTED:]:
        labels = filter(None, (stored_day(note.get("occurred_at")), note.get("fate")))
        yield f"- [{note['id']}] {' · '.join([*labels, one_line(note.get('quote') or note.get('title', ''), 240)])}"
    if len(notes) > _LISTED:
        yield f"- and {count(len(notes) - _LISTED, 'earlier one')}"
