"""Which knowledge bases may be injected and enforced on this machine. Import-light: the tool hook asks too."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from reflect.errors import ReflectError
from reflect.store import home, kb_folders
from reflect.store.json_state import read_json, write_json
from reflect.store.notes import layout
from reflect.store.projects.identity import Project, find_checkout, git_folders
from reflect.store.settings import Settings
from reflect.store.sha import hex_digest

_REFLOG_BYTES = 1 << 16


class Mount(NamedTuple):
    """A knowledge base that recall and the guards read."""

    origin: str
    """`personal`, `project`, `team`, or `named` for one chosen by `--kb`, `REFLECT_KB` or the working folder."""
    root: str
    trusted: bool
    approved: frozenset[str] | None = None
    """The guards, important notes and skills that the person has seen, by fingerprint. None approves them all."""
    waiting: frozenset[str] = frozenset()
    """Those that came from somebody else since. They are not approved, whatever `approved` says."""

    def approves(self, fingerprint: str | None) -> bool:
        """Whether a note with this fingerprint may be injected and enforced. Most notes have none."""
        if not self.trusted or fingerprint in self.waiting:
            return False
        return fingerprint is None or self.approved is None or fingerprint in self.approved


def trust_file(root: str) -> str:
    return os.path.join(kb_folders.state_folder(root), "trust.json")


def grant(root: str, approved: Iterable[str] | None = None) -> None:
    """Trusts exactly these fingerprints or, given none, a knowledge base that is the person's own.

    Where git can tell who changed a file, the record also has `head`, the commit up to which that is known, and
    `held`, the files in which somebody else changed what needs approval. All else is then approved.
    """
    record: dict[str, Any] = {"root": root, "approved": None if approved is None else sorted(approved)}
    if approved is None:
        from pathlib import Path

        from reflect.store.git import repository

        if repository.checkout_of(Path(root)):
            record = following(root, repository.resolve(Path(root)), own=os.path.exists(os.path.join(root, ".git")))
    save(root, record)


def following(root: str, head: str | None, *, own: bool) -> dict[str, Any]:
    """A record that trusts the files as of this commit. In one's `own` repository, one's address counts as proof."""
    return {"root": root, "approved": [], "head": head, "own": own, "authors": [], "held": {}, "waiting": []}


def load(root: str) -> dict[str, Any] | None:
    """The trust record that `grant` describes, or None if the knowledge base is not trusted."""
    record = read_json(trust_file(root))
    needed = following(root, None, own=False) if isinstance(record, dict) and "head" in record else {"approved": []}
    return record if isinstance(record, dict) and record.keys() >= needed.keys() else None


def save(root: str, record: dict[str, Any]) -> None:
    """Writes a trust record, noting how much of the reflog it accounts for."""
    if "head" in record:
        record.setdefault("reflog", _size(_git_file(root, "logs/HEAD")))
    write_json(trust_file(root), record, durable=True)


def revoke(root: str) -> None:
    """Makes the knowledge base untrusted again."""
    if os.path.exists(trust_file(root)):
        os.unlink(trust_file(root))


def approve_everywhere(fingerprints: Iterable[str]) -> None:
    """For what the person has shared, which needs no approval wherever it turns up."""
    if (wanted := _shared() | set(fingerprints)) != _shared():
        write_json(home.state_path("shared.json"), sorted(wanted), durable=True)


def mount(origin: str, root: str, *, named: bool = False) -> Mount:
    """How far one knowledge base is trusted now, after looking at anything that was pulled into it."""
    root = os.path.realpath(os.path.expanduser(root))
    if named or (record := load(root)) is None:
        return Mount(origin, root, named or root == home.personal_root())
    if "head" not in record:
        return Mount(origin, root, True, None if record["approved"] is None else _shared().union(record["approved"]))
    shared = origin in ("project", "team") and root != home.personal_root()
    if (shared and record["own"]) or not _is_current(root, record):
        try:
            record = catch_up(root, shared=shared) or record
        except (ReflectError, OSError):  # Then nobody can tell what has arrived.
            if shared or not record["own"]:
                return Mount(origin, root, True, frozenset(record["approved"]))
    waiting = frozenset(record["waiting"])
    return Mount(origin, root, True, None, waiting - _shared() if waiting else waiting)


def catch_up(root: str, coming: str | None = None, *, shared: bool = False) -> dict[str, Any] | None:
    """Holds back what others have changed, up to HEAD and in a commit whose files are `coming`."""
    from pathlib import Path

    from reflect.state.arrivals import hold_unapproved_changes
    from reflect.store.locks import locked

    with locked(
        Path(kb_folders.state_folder(root), "trusting"), "checking what was pulled", timeout=60 if coming else 2
    ):
        if (record := load(root)) is None or "head" not in record:
            return None
        record["own"] = record["own"] and not shared
        # Taken first, so that what changes during the examination is noticed next time.
        record |= {"stamp": _stamp(root), "reflog": _size(_git_file(root, "logs/HEAD"))}
        looks = _looks(root, record)
        hold_unapproved_changes(root, record, coming)
        save(root, record | {"looks": looks})
    return record


def _is_current(root: str, record: dict[str, Any]) -> bool:
    """Whether nothing can have arrived since the record was written."""
    if record.get("looks", {}) != _looks(root, record):
        return False
    if record.get("stamp") == _stamp(root):
        return True
    # Every change to one's own knowledge base is a commit, and a hook should not have to start git after each.
    if not record["own"] or _size(_git_file(root, "MERGE_HEAD")):
        return False
    try:
        with open(_git_file(root, "logs/HEAD"), "rb") as file:
            file.seek(record.get("reflog", 0))
            steps = [line.split(b" ", 2) for line in file.read(_REFLOG_BYTES).splitlines()]
            if file.read(1) or file.tell() != _size(file.name):
                return False
    except OSError:
        return False
    if not steps:
        return "stamp" not in record
    continues = steps[0][0].decode("ascii", "replace") == record["head"]
    return continues and all(step[-1].partition(b"\t")[2].startswith(b"commit:") for step in steps)


def _stamp(root: str) -> str:
    files = (_git_file(root, name) for name in ("HEAD", "logs/HEAD", "reftable/tables.list", "MERGE_HEAD", "index"))
    return " ".join(layout.signature(os.stat(file)) for file in files if os.path.exists(file))


def _looks(root: str, record: dict[str, Any]) -> dict[str, str]:
    return {path: layout.look(root, path) for path in record["held"]}


def _git_file(root: str, name: str) -> str:
    return os.path.join(git_folders(find_checkout(root) or root)[0], name)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0


def _shared() -> frozenset[str]:
    found = read_json(home.state_path("shared.json"))
    return frozenset(map(str, found)) if isinstance(found, list) else frozenset()


def mirror_folder(url: str) -> str:
    """Where the notes of a mounted server are kept, so that they answer like any team's, and while it is down."""
    return home.state_path("servers", hex_digest(url.rstrip("/").encode())[:12])


def mounts(root: str, named: bool, project: Project | None, settings: Settings, cwd: str) -> list[Mount]:
    """The knowledge base that is written to, then the others that apply here. Untrusted ones are listed as such."""
    personal = home.personal_root()
    found = [mount("personal" if root == personal else "named", root, named=named)]
    if not named and home.is_knowledge_base(personal):
        found.append(mount("personal", personal))
    if project and project.marked:
        for checkout in filter(None, (project.root, project.superproject)):
            shipped = os.path.join(checkout, "kb")
            if not os.path.islink(shipped) and home.is_knowledge_base(shipped):
                found.append(mount("project", shipped))
    found += [mount("team", mirror_folder(name) if "://" in name else name) for name in settings.team.kbs]
    if not named and os.path.isabs(cwd) and (around := home.enclosing_kb(cwd)):
        found.append(mount("named", around))
    first_by_root: dict[str, Mount] = {}
    for each in found:
        first_by_root.setdefault(each.root, each)
    return list(first_by_root.values())
