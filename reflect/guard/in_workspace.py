"""The guards of an open workspace, for the commands that list, try, prepare and snooze them."""

from collections.abc import Iterator, Sequence
from typing import Any

from reflect.errors import InvalidInput
from reflect.guard import snoozes
from reflect.guard.enforcing import Enforcer
from reflect.guard.sentence import describe, sentence
from reflect.hosts.rule_files.lines import still_says
from reflect.model.dates import format_time
from reflect.model.guard import Guard
from reflect.model.note import Note
from reflect.state import trust
from reflect.state.activity import Activity, Event
from reflect.store import clock
from reflect.store.notes.layout import kind_of
from reflect.store.projects.identity import Project, switched_off
from reflect.workspace import Workspace


def enforcer_of(workspace: Workspace, places: Sequence[Project] = ()) -> Enforcer:
    """For these checkouts, or for the workspace's own."""

    def mounts_in(place: Project) -> Sequence[trust.Mount]:
        return trust.mounts(str(workspace.root), workspace.named, place, workspace.store.settings, workspace.cwd)

    return Enforcer(mounts_in, places or [workspace.project], [workspace.store.settings.agent])


def prepare(workspace: Workspace) -> None:
    """Compiles the guards now, so that the next tool call need not."""
    for cache, rules in enforcer_of(workspace).caches:
        cache.grounds(rules)


def listing(workspace: Workspace) -> list[dict[str, Any]]:
    """Every guard that is not superseded or expired."""
    rows = []
    for mount, note in _patterns(workspace):
        if note.guard and note.status not in ("superseded", "expired"):
            until = snoozes.snoozed(mount.root).get(note.id)
            action = note.guard.action if note.accepted else "watch"
            rows.append(
                {
                    **{name: getattr(note, name) for name in ("id", "title", "project", "status", "accepted")},
                    "origin": mount.origin,
                    "guard": note.guard.to_fields(),
                    "description": describe(note.guard),
                    "sentence": sentence(note.guard._replace(action=action)),
                    "action": action,
                    "snoozed_until": until and format_time(until),
                    "idle": _why_idle(workspace, mount, note) or (until and f"snoozed until {format_time(until)}"),
                }
            )
    return rows


def left_out(workspace: Workspace) -> Iterator[str]:
    """Why guards that one might expect here are not in force."""
    if switched_off(workspace.cwd):
        yield "a .noreflect marker switches the guards off in this folder"
    for mount in workspace.mounts():
        if not mount.trusted:
            yield f"the guards of {mount.root} are left out until `reflect trust` is run on it, or --kb names it"
    for source in workspace.sources():
        for problem in source.index.catalogue.problems():
            if problem.severity == "error" and kind_of(problem.path) == "pattern":
                yield f"a mistake in {source.index.store.root} may keep a guard from working: {problem}"


def snooze(workspace: Workspace, id: str, duration: str, *, dry_run: bool) -> dict[str, Any]:
    """In every knowledge base that has the pattern."""
    require_person(workspace)
    note, length = workspace.get(id), snoozes.parse_duration(duration)
    guard, until = guard_of(note), clock.now() + length
    if not dry_run:
        for root in {mount.root for mount, other in _patterns(workspace) if other.id == note.id}:
            snoozes.snooze(root, note.id, until)
        Activity(str(workspace.root)).record([Event("snoozed", note.id, detail=guard.action)] if length else [])
    return {"id": note.id, "snoozed_until": format_time(until) if length else None, "dry_run": dry_run}


def require_person(workspace: Workspace) -> None:
    if workspace.by != "person":
        raise InvalidInput("only the person can raise, lower or snooze a guard", "Ask them to do it.")


def guard_of(note: Note) -> Guard:
    """Raises `InvalidInput` for a note that has none."""
    if note.guard is None or note.kind != "pattern":
        remedy = f"A pattern gets one with `reflect guard set {note.id} warn --command …`, --path or --content."
        raise InvalidInput(f"{note.id} has no guard: it is advice", remedy)
    return note.guard


def _patterns(workspace: Workspace) -> Iterator[tuple[trust.Mount, Note]]:
    mounts = {mount.root: mount for mount in workspace.mounts()}
    for index in (source.index for source in workspace.sources()):
        yield from ((mounts[str(index.store.root)], note) for note in index.notes("pattern"))


def _why_idle(workspace: Workspace, mount: trust.Mount, note: Note) -> str | None:
    if note.status != "active":
        return note.status
    if not mount.approves(note.fingerprint):
        return "waits for `reflect trust`" if mount.trusted else "not trusted"
    if note.project and note.project not in workspace.project.names:
        return f"only in {note.project}"
    file, words = str(note.source.get("file")), note.source.get("rule")
    if words and not still_says(workspace.project.root, file, str(words)):
        return f"{file} no longer has its rule"
    own_context = f"agent:{workspace.store.settings.agent}"
    if (note.context or "").startswith("agent:") and note.context != own_context:
        return f"only for {note.context}"
    return "switched off by .noreflect" if switched_off(workspace.cwd) else None
