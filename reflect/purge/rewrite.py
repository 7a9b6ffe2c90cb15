"""Moves a repository to a history without a purge's target, and deletes the old one."""

import os
from collections.abc import Mapping
from pathlib import Path

from reflect.errors import Conflict
from reflect.purge import history
from reflect.purge.commits import Cleaner
from reflect.purge.target import Target
from reflect.store import git
from reflect.store.git import rewrites, trees

_LEFT_BEHIND = ("FETCH_HEAD", "COMMIT_EDITMSG", "TAG_EDITMSG", "SQUASH_MSG", "MERGE_MSG")


def rewrite(root: Path, target: Target) -> None:
    """On every branch and tag. The working tree, what is staged and the remotes' settings stay."""
    folder, cleaner = git.git_folder(root) or root, Cleaner(root, target)
    holders, staged = history.search(root, target), trees.staged(root)
    rewrites.announce(root, holders.commits)
    _move_refs(root, cleaner, cleaner.commits(holders))
    _rename_refs(root, target)
    # The index is made anew, because it also remembers the versions of conflicts that were resolved.
    (folder / "index").unlink(missing_ok=True)
    git.git(root, "reset", "--quiet")
    deleted = {target.words.scrub(path): None for path, blob in staged.items() if blob is None}
    written = {path: blob for path, blob in staged.items() if blob}
    trees.set_entries(root, deleted | written | cleaner.files(written))
    for name in ("ORIG_HEAD", "AUTO_MERGE"):
        git.git(root, "update-ref", "-d", name)
    for name in _LEFT_BEHIND:
        (folder / name).unlink(missing_ok=True)
    git.git(root, "reflog", "expire", "--expire=all", "--expire-unreachable=all", "--all", timeout=3600)
    git.delete_unreachable(root)
    if kept := next((commit for commit in sorted(holders.commits) if git.resolve(root, commit)), None):
        remedy = "The cause can be a pack with a `.keep` file, or objects that it shares with another repository."
        raise Conflict(f"history was rewritten, but git still keeps the old commit {kept[:10]}", remedy)


def _move_refs(root: Path, cleaner: Cleaner, replaced: Mapping[str, str]) -> None:
    """All of them or none."""
    commands = []
    for ref, kind, old in _refs(root):
        new = cleaner.tag(old, replaced) if kind == "tag" else replaced.get(old, old)
        if new != old:
            commands.append(f"update {ref} {new} {old}\n")
    git.git(root, "update-ref", "--stdin", stdin=os.fsencode("".join(commands)), env=git.identity(root))


def _rename_refs(root: Path, target: Target) -> None:
    for ref, _, value in _refs(root):
        *area, name = ref.split("/", 2)
        if (new_name := target.words.scrub(name)) == name:
            continue
        if area == ["refs", "heads"]:
            git.git(root, "branch", "--move", "--", name, new_name)
        else:
            git.git(root, "update-ref", "/".join([*area, new_name]), value, "")
            git.git(root, "update-ref", "-d", ref)


def _refs(root: Path) -> list[list[str]]:
    """The name, type and id of each, without those that only name another ref."""
    listing = git.git(root, "for-each-ref", "--format=%(refname) %(objecttype) %(objectname) %(symref)")
    rows = (row.split() for row in listing.splitlines())
    return [list(map(os.fsdecode, row)) for row in rows if len(row) == 3]
