"""The steps of rewriting a history: remaking commits and tags, moving refs, and deleting what was there before.

These use git's plumbing, since git-filter-repo cannot read a SHA-256 repository and signs nothing.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from reflect.store.git import committing, listings, repository, trees
from reflect.store.git.blobs import Blob, read_blobs
from reflect.store.git.listings import LogEntry
from reflect.store.git.runner import LONG_TIMEOUT, git, git_text

Reword = Callable[[str], str]

_LEFT_BEHIND = ("FETCH_HEAD", "COMMIT_EDITMSG", "TAG_EDITMSG", "SQUASH_MSG", "MERGE_MSG")
_SIGNATURE = re.compile(r"(?ms)^-----BEGIN [A-Z ]*SIGN[A-Z ]*-----$.*")


class _Ref(NamedTuple):
    name: str
    kind: str
    id: str


def commits_from(root: Path, first: set[str]) -> Iterator[LogEntry]:
    """These commits and all that come after them, parents first. Only those that a ref leads to."""
    seen: set[str] = set()
    for commit in listings.log(root, "--all", "--topo-order", "--reverse", timeout=LONG_TIMEOUT):
        if commit.id in first or seen.intersection(commit.parents):
            seen.add(commit.id)
            yield commit


def store_commit(root: Path, commit: LogEntry, *, sign: bool) -> str:
    """Makes a commit with this tree, these parents, people, dates and message. Returns its id."""
    env = {}
    for role, person in (("AUTHOR", commit.author), ("COMMITTER", commit.committer)):
        env[f"GIT_{role}_NAME"] = os.fsdecode(person.name.encode())
        env[f"GIT_{role}_EMAIL"] = os.fsdecode(person.email.encode())
        env[f"GIT_{role}_DATE"] = f"@{person.date}"
    return committing.commit_tree(root, commit.tree, commit.parents, commit.message.encode(), env, sign=sign)


def move_refs(root: Path, replaced: Mapping[str, str], reword: Reword) -> None:
    """Points all refs at the commits that replace theirs, or none. Annotated tags are reworded as well."""
    commands = []
    for ref in _refs(root):
        if ref.kind == "tag":
            new = _remade_tag(root, ref.id, replaced, reword)
        else:
            new = replaced.get(ref.id, ref.id)
        if new != ref.id:
            commands.append(f"update {ref.name} {new} {ref.id}\n")
    git(root, "update-ref", "--stdin", stdin=os.fsencode("".join(commands)), env=committing.identity(root))


def rename_refs(root: Path, reword: Reword) -> None:
    for ref in _refs(root):
        *area, name = ref.name.split("/", 2)
        if (new_name := reword(name)) == name:
            continue
        if area == ["refs", "heads"]:
            git(root, "branch", "--move", "--", name, new_name)
        else:
            git(root, "update-ref", "/".join([*area, new_name]), ref.id, "")
            git(root, "update-ref", "-d", ref.name)


def remake_index(root: Path, staged: Mapping[str, Blob | None]) -> None:
    """Makes git's index anew, with these files staged. The old one also remembers the sides of resolved conflicts."""
    folder = repository.git_folder(root) or root
    for file in (folder / "index", *folder.glob("sharedindex.*")):  # The latter are from `core.splitIndex`.
        file.unlink(missing_ok=True)
    git(root, "reset", "--quiet")
    trees.set_entries(root, staged)


def delete_old_history(root: Path) -> None:
    """Deletes the reflogs, git's notes of its last operations, and every object that only those led to."""
    folder = repository.git_folder(root) or root
    for name in ("ORIG_HEAD", "AUTO_MERGE"):
        git(root, "update-ref", "-d", name)
    for name in _LEFT_BEHIND:
        (folder / name).unlink(missing_ok=True)
    for resolution in folder.glob("rr-cache/*"):  # With `rerere`, whole copies of each file that had a conflict.
        shutil.rmtree(resolution)
    git(root, "reflog", "expire", "--expire=all", "--expire-unreachable=all", "--all", timeout=LONG_TIMEOUT)
    repository.delete_unreachable(root)


def _remade_tag(root: Path, tag: str, replaced: Mapping[str, str], reword: Reword) -> str:
    """An annotated tag for the new commit, or the same one if nothing about it changes."""
    (stored,) = read_blobs(root, [tag])
    tagged, kind, rest = os.fsdecode(stored).removeprefix("object ").split("\n", 2)
    if kind == "type tag":
        new_tagged = _remade_tag(root, tagged, replaced, reword)
    else:
        new_tagged = replaced.get(tagged, tagged)
    name, _, after_name = rest.partition("\n")
    tagger, gap, message = after_name.partition("\n\n")
    new_name, new_message = reword(name), reword(message)
    if (new_tagged, new_name, new_message) == (tagged, name, message):
        return tag
    new = f"object {new_tagged}\n{kind}\n{new_name}\n{tagger}{gap}{_SIGNATURE.sub('', new_message)}"
    return git_text(root, "hash-object", "-w", "-t", "tag", "--stdin", stdin=os.fsencode(new))


def _refs(root: Path) -> list[_Ref]:
    """Without those that only name another ref."""
    listing = git(root, "for-each-ref", "--format=%(refname) %(objecttype) %(objectname) %(symref)")
    rows = (row.split() for row in listing.splitlines())
    return [_Ref(*map(os.fsdecode, row)) for row in rows if len(row) == len(_Ref._fields)]
