"""Tells what came into a trusted knowledge base from somebody else, and holds back the part that needs approval."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from reflect.store.git import history, repository, trees
from reflect.store.notes import layout

Record = dict[str, Any]
"""A trust file's content. `trust.grant` describes it."""

_NO_IDENTITY = "reflect@localhost"
_REFLOG_STEPS = 5000
_REPLAYED = re.compile(r"(rebase|pull)[^:]*\((pick|reword|squash|fixup|continue)\)")


def hold_unapproved_changes(root: str, record: Record, coming: str | None = None) -> None:
    """Brings the record up to HEAD. `coming` is a commit whose files are about to be written."""
    folder = Path(root)
    head = repository.resolve(folder)
    known = record["head"] and repository.resolve(folder, record["head"])
    for old, new in ((known, head), (head, repository.resolve(folder, "MERGE_HEAD")), (head, coming)):
        if new and new != old:
            _hold(folder, record, old, new)
    record["head"] = head
    in_files = {found for path in record["held"] for found in fingerprints(path, _read(folder, path))}
    record["waiting"] = sorted(in_files - set(record["approved"]))


def fingerprints(path: str, data: bytes, *, active: bool = False) -> set[str]:
    """Those of the guards, important notes and skills in one file."""
    from reflect.store.notes.notefile import parse_file

    notes = (note for note in parse_file(path, data).notes if not active or note.stored_status == "active")
    return {note.fingerprint for note in notes if note.fingerprint}


def _hold(root: Path, record: Record, old: str | None, new: str) -> None:
    changed = {path: blob for path, blob in trees.changes(root, old, new).items() if layout.kind_of(path)}
    changed = {path: blob for path, blob in changed.items() if layout.kind_of(path) != "ledger"}
    if not changed:
        return
    own = _only_by_the_person(root, record, old, new)
    foreign = {path: blob for path, blob in changed.items() if path not in own}
    if not foreign:
        return
    before = trees.changes(root, new, old) if old else {}
    in_force = trees.read_files(root, {path: before.get(path) for path in foreign if path not in record["held"]})
    approved = set(record["approved"]).union(*(fingerprints(*file, active=True) for file in in_force.items()))
    for path, data in trees.read_files(root, foreign).items():
        if fingerprints(path, data) - approved:
            record["held"].setdefault(path, old)
    record["approved"] = sorted(approved)


def _only_by_the_person(root: Path, record: Record, old: str | None, new: str) -> set[str]:
    """The paths that only the person's commits touched.

    Anyone can put any address on a commit. So an address is enough only in the person's own repository; in a shared
    one the commit must also have been made in this clone, which the reflog knows.
    """
    address = (os.environ.get("GIT_AUTHOR_EMAIL") or repository.setting(root, "user.email")).lower()
    mine = {address, os.environ.get("EMAIL", _NO_IDENTITY).lower(), _NO_IDENTITY}
    steps = history.reflog(root, _REFLOG_STEPS)
    made = {commit for commit, step in steps if step.startswith(("commit", "revert"))}
    replayed = {commit for commit, step in steps if _REPLAYED.match(step)}
    verdicts: dict[str, list[bool]] = defaultdict(list)
    for commit in history.commits_between(root, old, new):
        author, committer = commit.author.email.lower(), commit.committer.email.lower()
        made_here = commit.id in made or (commit.id in replayed and author == committer)
        if record["own"]:
            own = made_here or author in mine
        else:
            own = made_here and (author in mine or not address)
        for file in commit.files:
            verdicts[file.path].append(own or author in record["authors"])
    return {path for path, each in verdicts.items() if all(each)}


def _read(root: Path, path: str) -> bytes:
    try:
        return b"" if (root / path).is_symlink() else (root / path).read_bytes()
    except OSError:
        return b""
