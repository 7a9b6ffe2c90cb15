"""Shows the person what somebody else's knowledge base would do here, and records that they have seen it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflect.errors import InvalidInput
from reflect.guard.sentence import describe
from reflect.model.note import Note
from reflect.state import trust
from reflect.state.trust import Mount
from reflect.store import home, kb_folders
from reflect.store.git import history, repository
from reflect.store.git.crypt import require_unlocked
from reflect.store.json_state import read_record, write_json
from reflect.store.notes import header, notefile
from reflect.text.diffs import unified_diff
from reflect.workspace import Workspace

_VERBS = {"block": "blocks", "warn": "warns about", "watch": "watches"}


@dataclass(frozen=True)
class Waiting:
    """A guard, important note or skill that is out of force until the person approves it."""

    note: Note
    diff: str
    """Against the version that was last in force, if there was one."""

    @property
    def effect(self) -> str:
        """What it would do here, as the rest of a sentence that starts with its id."""
        note, effects = self.note, []
        if guard := note.guard:
            verb = _VERBS[guard.action if note.accepted else "watch"]
            effects.append(f"{verb} {describe(guard)}")
        if note.important:
            effects.append("is injected into every session")
        if note.kind == "skill":
            effects.append("is a skill")
        return ", and ".join(effects)


@dataclass(frozen=True)
class Review:
    """A knowledge base as it stood when it was shown. Granting it approves nothing that has arrived since."""

    mount: Mount
    head: str | None
    counts: dict[str, int]
    """The notes that recall could inject, by kind."""
    lessons: Sequence[Note]
    """The patterns among them that need no approval of their own."""
    waiting: Sequence[Waiting]
    notes: Sequence[Note]
    """All that need approval, whether or not they have it."""
    problems: Sequence[str]

    @property
    def settled(self) -> bool:
        """Whether there is nothing for the person to approve."""
        return self.mount.trusted and not self.waiting

    def to_json(self) -> dict[str, Any]:
        waiting = [{**each.note.to_json(), "effect": each.effect, "diff": each.diff} for each in self.waiting]
        where = {"root": self.mount.root, "origin": self.mount.origin, "trusted": self.mount.trusted}
        return {**where, "counts": self.counts, "waiting": waiting, "problems": list(self.problems)}


def review_mount(workspace: Workspace, mount: Mount) -> Review:
    """What this knowledge base would inject and block, and which of that is not approved yet."""
    require_unlocked(Path(mount.root))
    index = workspace.index_of(mount.root)
    root = index.store.root
    head = repository.resolve(root) if repository.checkout_of(root) and not _is_mirror(mount.root) else None
    index.reconcile()
    active = index.notes_that_instruct()
    notes = [note for note in active if note.fingerprint]
    earlier = _earlier(mount) if mount.trusted else {}
    waiting = [
        Waiting(note, unified_diff(note.path, earlier.get(note.id, "").encode() or None, _shown(note).encode()))
        for note in notes
        if not mount.approves(note.fingerprint)
    ]
    counts = index.catalogue.usable_counts()
    lessons = [note for note in active if note.usable and not note.fingerprint]
    return Review(mount, head, counts, lessons, waiting, notes, [str(each) for each in index.catalogue.problems()])


def grant(seen: Review, authors: Sequence[str] = ()) -> None:
    """Approves what the review showed. `authors` are addresses whose commits need no approval from now on."""
    root, approved = seen.mount.root, {str(note.fingerprint) for note in seen.notes}
    if seen.head is None:
        trust.grant(root, approved)
    else:
        record = trust.load(root) or {}
        record = record if "head" in record else trust.following(root, seen.head, own=root == home.personal_root())
        record["approved"] = sorted(approved)
        record["authors"] = sorted({*record["authors"], *(author.strip(" <>").lower() for author in authors)})
        trust.save(root, record)
        trust.catch_up(root)
    write_json(_seen_file(root), {note.id: _shown(note) for note in seen.notes}, durable=True)


def revoke(mount: Mount, *, dry_run: bool = False) -> None:
    """Stops injecting and enforcing a knowledge base."""
    if mount.root == home.personal_root():
        raise InvalidInput("your personal knowledge base is always trusted")
    if not dry_run:
        trust.revoke(mount.root)


def _is_mirror(root: str) -> bool:
    """A server's mirror has no history of its own, even if the home folder is a git repository."""
    return Path(root).is_relative_to(Path(home.state_path()).resolve())


def _shown(note: Note) -> str:
    """All that the fingerprint covers."""
    fields = {"description": note.extra.get("description"), "project": note.project, "important": note.important}
    fields |= {"accepted": note.accepted, "guard": note.guard and note.guard.to_fields()}
    text = note.text if note.title in note.text else f"# {note.title}\n\n{note.text}"
    return header.render({name: value for name, value in fields.items() if value}, text)


def _earlier(mount: Mount) -> dict[str, str]:
    shown: dict[str, str] = read_record(_seen_file(mount.root))
    record = trust.load(mount.root) or {}
    for path, commit in record.get("held", {}).items():
        data = history.file_at(Path(mount.root), commit, path) if commit else None
        before = notefile.parse_file(path, data or b"").notes
        shown |= {note.id: _shown(note) for note in before if note.fingerprint in record["approved"]}
    return shown


def _seen_file(root: str) -> Path:
    return Path(kb_folders.state_folder(root), "trusted.json")
