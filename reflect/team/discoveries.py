"""What agents post for each other. It has no authority, but what two agents vouch for is offered as a pattern."""

from collections.abc import Sequence
from dataclasses import dataclass

from reflect.errors import InvalidInput
from reflect.index.index import Index
from reflect.learn.lessons.lessons import chronological
from reflect.model.ids import worded_id
from reflect.model.note import Note, digest
from reflect.model.substance import same_substance
from reflect.store.change import Change
from reflect.store.redaction.redact import redact
from reflect.store.store import Applied
from reflect.team.board import agent_name
from reflect.text.strings import one_line, slug
from reflect.workspace import Workspace

_MAX_CHARS = 600
_ENOUGH_AGENTS = 2
_COMPARED = 200
"""With how many of the latest discoveries a new one is compared."""


@dataclass(frozen=True)
class Posted:
    """A discovery as it was written, or as it stood if the agent had posted it before."""

    note: Note
    offered: list[str]
    """The pattern that now waits for the person, if this was the second agent to say so."""
    applied: Applied


def post(
    workspace: Workspace, agent: str | None, text: str, *, confirms: str | None, project: str | None, dry_run: bool
) -> Posted:
    """Appends to the agent's own file. `confirms` names a discovery, whose text is then the default."""
    index, agent = workspace.index, agent_name(workspace, agent)
    with workspace.transaction(by="agent", dry_run=dry_run) as change:
        known = index.notes("discovery")
        original = _confirmable(index, confirms, agent) if confirms else None
        text = redact(one_line(text or (original.text if original else "")))
        if not text:
            raise InvalidInput("the text is empty", "Say what you found, or confirm a discovery with --confirm ID.")
        if len(text) > _MAX_CHARS:
            raise InvalidInput(f"a discovery may have {_MAX_CHARS} characters", "Use `reflect remember` for more.")
        project = original.project if original else project
        note_id = f"d-{digest(agent, project or '', text.casefold(), confirms or '', length=10)}"
        if repeated := next((note for note in known if note.id == note_id), None):
            return Posted(repeated, [], Applied(dry_run=dry_run))
        change.subject = f"Discover: {text}"
        fields = {"id": note_id, "status": "pending", "project": project, "learned_at": change.at, "by": "agent"}
        fields |= {"agent": agent, "confirms": original.id if original else None}
        name = "-".join(dict.fromkeys([slug(agent) or digest(agent, length=6), workspace.store.writer]))
        note = change.create(f"discoveries/{name}.jsonl", fields, text)
        change.record("discover", note_id)
        offered = offer_confirmed(index, change, [*known, note])
    return Posted(note, offered, change.applied)


def _confirmable(index: Index, name: str, agent: str) -> Note:
    if (note := index.get(name)).kind != "discovery":
        raise InvalidInput(f"{note.id} is a {note.kind}, not a discovery")
    if note.extra.get("agent") == agent:
        raise InvalidInput(
            f"{agent} posted {note.id}, so another agent has to confirm it", "Name yourself: --agent NAME."
        )
    return note


def offer_confirmed(index: Index, change: Change, discoveries: Sequence[Note]) -> list[str]:
    """Adds a `pending` pattern for what two agents vouch for, and returns the ids. None is offered twice."""
    posted = [note for note in discoveries if note.stored_status == "pending" and "agent" in note.extra]
    if len({str(note.extra["agent"]) for note in posted}) < _ENOUGH_AGENTS:
        return []
    used = {source for entry in index.entries("derive") for source in entry.sources}
    offered = []
    for group in _groups(sorted(posted, key=chronological)):
        if len({str(note.extra["agent"]) for note in group}) < _ENOUGH_AGENTS or any(n.id in used for n in group):
            continue
        first = group[0]
        note_id = worded_id("p", first.text, "discovery", first.id)
        if change.read(path := f"patterns/{note_id}.md") is None:
            fields = {"id": note_id, "status": "pending", "project": first.project, "learned_at": change.at}
            title = one_line(first.text, 200)
            body = f"# {title.removesuffix('.')}"
            if title != first.text:
                body += f"\n\n{first.text}"
            change.create(path, fields | {"derived_from": [note.id for note in group], "by": "reflect"}, body)
            change.record_derivation(note_id, group)
            offered.append(note_id)
    return offered


def _groups(posted: Sequence[Note]) -> list[list[Note]]:
    """Two agents that post the same thing confirm each other. Only the same words count: a near miss is no proof."""
    groups: list[list[Note]] = []
    group_of: dict[str, list[Note]] = {}
    for note in sorted(posted, key=lambda note: "confirms" in note.extra):
        alike = (each for each in groups[-_COMPARED:] if each[0].project == note.project and _same(each[0], note))
        if group := group_of.get(str(note.extra.get("confirms"))) or next(alike, None):
            group.append(note)
        else:
            groups.append(group := [note])
        group_of[note.id] = group
    return groups


def _same(a: Note, b: Note) -> bool:
    return abs(len(a.text) - len(b.text)) <= 12 and same_substance(a.text, b.text)
