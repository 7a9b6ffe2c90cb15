"""Copies a lesson into a knowledge base that others read, without what is private about it."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reflect.errors import Conflict, InvalidInput
from reflect.index.index import Index
from reflect.learn.lessons.corrections import holds_quote
from reflect.model.note import Note
from reflect.model.skill import host_fields, metadata_value, without_markers
from reflect.state import trust
from reflect.store.change import Change, read_inside
from reflect.store.git import working_tree
from reflect.store.git.crypt import require_unlocked
from reflect.store.notes import notefile
from reflect.store.projects.identity import Project
from reflect.store.redaction.redact import redact
from reflect.store.store import Applied, Store
from reflect.store.undo_log import Step
from reflect.team.finding import share_destination
from reflect.text.markdown import block_quote
from reflect.text.strings import one_line, slug
from reflect.workspace import Workspace
from reflect.workspace.create import add_starting_files

_QUOTE = re.compile(r"(?:^>.*\n?)+", re.MULTILINE)
_LOCAL_PATH = re.compile(r"[/~]|[A-Za-z]:[\\/]")
# Only at the start of an absolute path: `src/home/index.ts` and `https://example.com/home/help` name nobody.
_HOME = re.compile(
    r"(?:(?:(?<![\w.~*}-])|(?<=\W-[A-Za-z])|(?<=:-))"
    r"(?:/(?:var|usr|export|data|nfs|net|srv|mnt|cygdrive|System/Volumes/Data))?(?:/[a-z])?/(?:home|Users)/"
    r"|\b[A-Za-z]:[\\/]+Users[\\/]+)[\w.-]*\w"
)


@dataclass(frozen=True)
class ShareOptions:
    """How the person wants a lesson to be shared."""

    title: str = ""
    """The lesson in words meant for others."""
    with_quotes: bool = False
    everywhere: bool = False
    """Drop the project, so that it holds for all of the team's."""
    replace: bool = False
    """Overwrite a copy that somebody has edited."""
    branch: str | None = None
    """Leave the commit on this branch; `-` makes up a name."""


@dataclass(frozen=True)
class Shared:
    """What `share` made."""

    note: Note
    """The copy."""
    root: str
    """The knowledge base that it is in."""
    applied: Applied
    notices: list[str] = field(default_factory=list)


def share(workspace: Workspace, name: str, to: str | None, options: ShareOptions, *, dry_run: bool) -> Shared:
    """The copy keeps the id, and rests on no evidence. `to` is as `share_destination` takes it."""
    index = workspace.readable()
    origin, root = share_destination(workspace, to)
    require_unlocked(Path(root))
    target = workspace.at(root)
    note = _shareable(index.get(name))
    if target.root == workspace.root:
        raise InvalidInput(f"{note.id} is in {target.root} already")
    quotes = _quotes(index, note)
    fields = _fields(note, workspace.project if origin == "project" else None, options)
    branch = f"reflect/share-{slug(note.id, 60) or note.hash}" if options.branch == "-" else options.branch
    is_new = not target.store.exists
    with target.transaction(dry_run=dry_run, branch=branch, create=False, hold_lock=False, use_index=False) as change:
        if is_new:
            _start_knowledge_base(change)
        copy = _put_copy(index, change, note, fields, _body(note, quotes, options), replace=options.replace)
        change.subject = f"Share: {copy.title}"
        if not dry_run:
            target.root.mkdir(exist_ok=True)
    if change.applied.paths and not dry_run:
        if is_new:
            trust.grant(str(target.root))
        _record(workspace, note, copy, Step.of(change, "", root=str(target.root), branch=branch))
    notices = [] if options.with_quotes or options.title else _typed_wording(copy, quotes)
    if not dry_run and target.store.exists and not trust.mount(origin, root).trusted:
        notices.append(f"it is not read on this machine until you run `reflect trust {shlex.quote(root)}`")
    return Shared(copy, str(target.root), change.applied, notices)


def approve_own_shares(index: Index) -> None:
    """The ledger travels, so what was shared from one of the person's machines needs no approval on the others."""
    trust.approve_everywhere(str(e.detail["fingerprint"]) for e in index.entries("share") if "fingerprint" in e.detail)


def _shareable(note: Note) -> Note:
    if note.kind not in ("pattern", "skill"):
        remedy = f"Share its pattern, {note.supports[0]}." if note.supports else ""
        raise InvalidInput(f"{note.id} is no pattern or skill, and only those can be shared", remedy)
    if note.status != "active":
        raise InvalidInput(f"{note.id} is {note.status}", f"`reflect why {note.id}` shows why.")
    if not note.accepted:
        raise InvalidInput(f"{note.id} is not accepted yet", f"Read it, then run `reflect accept {note.id}`.")
    return note


def _start_knowledge_base(change: Change) -> None:
    """A project's first share makes its `kb/`, in the same change, so that a branch holds all of it."""
    if change.root.is_dir() and any(not name.startswith(".") for name in os.listdir(change.root)):
        remedy = f"To adopt them as notes, run `reflect init {shlex.quote(str(change.root))}`."
        raise Conflict(f"{change.root} holds other files", remedy)
    add_starting_files(change)


def _put_copy(index: Index, change: Change, note: Note, fields: dict[str, Any], body: str, *, replace: bool) -> Note:
    path = f"patterns/{slug(note.id, 80) or note.hash}.md" if note.kind == "pattern" else note.path
    earlier = change.read(path)
    change.put(path, None)
    copy = change.create(path, fields, body)
    if earlier is not None and path in change.edits and not replace:
        _require_untouched(index, path, earlier)
    if note.kind == "skill":
        _copy_resources(index.store, note, change)
    return copy


def _quotes(index: Index, note: Note) -> list[str]:
    """The person's words behind a pattern, or behind a skill's patterns."""
    evidence = list(index.by_id(note.standing.evidence).values())
    evidence += index.by_id(source for each in evidence for source in each.standing.evidence).values()
    return list(dict.fromkeys(each.quote for each in evidence if each.kind == "correction"))


def _fields(note: Note, project: Project | None, options: ShareOptions) -> dict[str, Any]:
    """Only fields that are known to be harmless: no source, no author, no link to a private note."""
    if project and note.project not in (None, *project.names) and not options.everywhere:
        raise InvalidInput(f"{note.id} is a lesson of {note.project}", "To share it here all the same, add --global.")
    scope = None if project or options.everywhere else note.project
    if scope and _LOCAL_PATH.match(scope):
        raise InvalidInput(
            f"{note.id} holds for {scope}, a folder of this machine", "Add --global to share it for all."
        )
    fields: dict[str, Any] = {"id": note.id, "type": note.type, "project": scope, "learned_at": note.learned_at}
    fields |= {"tags": note.tags, "important": note.important or None, "by": note.by, "accepted": True}
    fields |= {"context": note.context if note.context != "personal" else None}
    if note.guard:
        examples = {
            name: tuple(call for call in getattr(note.guard, name) if options.with_quotes or not _HOME.search(call))
            for name in ("catches", "allows")
        }
        fields["guard"] = note.guard._replace(catches=examples["catches"], allows=examples["allows"]).to_fields()
    if note.kind == "pattern":
        return fields
    own = {name: note.extra.get(name) for name in ("name", "description", "license", "compatibility", "allowed-tools")}
    if own["description"] and not options.with_quotes:
        own["description"] = _HOME.sub("~", str(own["description"]))
    stored = {name: value for name, value in fields.items() if value and name not in ("guard", "learned_at")}
    return own | host_fields(note) | {"metadata": {name: metadata_value(value) for name, value in stored.items()}}


def _body(note: Note, quotes: list[str], options: ShareOptions) -> str:
    title = one_line(options.title).removesuffix(".") or note.title
    if note.body == note.text and not options.title and not note.text.startswith(">"):
        heading = ""  # The person wrote it without one.
    elif title.endswith("…") and not options.with_quotes:
        raise InvalidInput(f"the title of {note.id} is cut short", 'Say the lesson in one sentence: --title "…".')
    else:
        heading = f"# {title}"

    def unless_private(quote: re.Match[str]) -> str:
        words = re.sub(r"(?m)^> ?", "", quote[0])
        return "" if note.by != "person" or any(holds_quote(said, words) for said in quotes) else quote[0]

    body = _QUOTE.sub(unless_private, without_markers(note.body))
    if options.with_quotes:
        said = [block_quote(quote) for quote in quotes]
        body = "\n\n".join([body, *said]) if said else without_markers(note.body)
    else:
        heading, body = _HOME.sub("~", heading), _HOME.sub("~", body)
    return re.sub(r"\n{3,}", "\n\n", f"{heading}\n\n{body}").strip()


def _typed_wording(copy: Note, quotes: list[str]) -> list[str]:
    """A warning for each line of the copy that is the person's own sentence."""
    lines = [line.removeprefix("- ") for line in copy.text.splitlines() if line.startswith("- ")]
    typed = [
        line
        for line in (copy.title, *lines)
        if any(holds_quote(quote, line.partition(". Run `")[0]) for quote in quotes)
    ]
    how = "--title rewords it" if copy.kind == "pattern" else "edit the copy to reword it"
    return [f"“{line}” is worded as you typed it; {how}" for line in typed]


def _require_untouched(index: Index, path: str, earlier: bytes) -> None:
    ours = {(*entry.evidence, entry.detail.get("fingerprint")) for entry in index.entries("share")}
    if not any((note.hash, note.fingerprint) in ours for note in notefile.parse_file(path, earlier).notes):
        raise Conflict(f"{path} is there already, and is not as you shared it", "To overwrite it, add --replace.")


def _copy_resources(source: Store, skill: Note, change: Change) -> None:
    """The scripts and references beside a skill."""
    folder = (source.root / skill.path).parent
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and not file.is_symlink())
    paths = [file.relative_to(source.root).as_posix() for file in files]
    private = working_tree.ignored(source.root, paths)
    for path in (path for path in paths if path != skill.path and "/." not in path and path not in private):
        data = read_inside(source.root, path) or b""
        try:
            change.put(path, redact(data.decode()).encode())
        except UnicodeDecodeError:
            change.put(path, data)


def _record(workspace: Workspace, note: Note, copy: Note, step: Step) -> None:
    with workspace.transaction(f"Note that {note.id} was shared", origin="background", create=False) as change:
        change.record("share", note.id, [copy.hash], fingerprint=copy.fingerprint)
        workspace.store.undo_log.add(step)  # So that `undo` does not take back the change before this one.
    trust.approve_everywhere(filter(None, [copy.fingerprint]))
