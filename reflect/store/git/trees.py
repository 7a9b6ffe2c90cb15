"""Reads and builds commits without touching the working tree or what is staged."""

import os
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from reflect.store.git import (
    GitError,
    commit_tree,
    git,
    git_folder,
    git_text,
    identity,
    join_names,
    resolve,
    signs_commits,
    split_names,
)

PLAIN = "100644"
REGULAR = (PLAIN, "100755")


class Blob(NamedTuple):
    """A file as a commit holds it."""

    mode: str
    id: str


def empty_tree(root: Path) -> str:
    return git_text(root, "hash-object", "-t", "tree", "--stdin")


def merge_base(root: Path, one: str, other: str) -> str | None:
    try:
        return git_text(root, "merge-base", one, other)
    except GitError:
        return None


def contains(root: Path, commit: str, ancestor: str) -> bool:
    """Whether `ancestor` is in the history of `commit`."""
    return merge_base(root, commit, ancestor) == ancestor


def count_commits(root: Path, tip: str, without: str | None) -> int:
    """The commits that `tip` has and `without` lacks, merges aside."""
    return int(git_text(root, "rev-list", "--count", "--no-merges", tip, *([f"^{without}"] if without else [])))


def changes(root: Path, old: str | None, new: str) -> dict[str, Blob | None]:
    """What `new` has at each path under `root` where it differs from `old`. None is a deleted file."""
    return _differences(root, "diff-tree", old or empty_tree(root), new)


def staged(root: Path) -> dict[str, Blob | None]:
    """What git's index has where it differs from the last commit."""
    return _differences(root, "diff-index", "--cached", "--ita-invisible-in-index", resolve(root) or empty_tree(root))


def _differences(root: Path, command: str, *arguments: str) -> dict[str, Blob | None]:
    parts = split_names(git(root, command, "-r", "-z", "--raw", "--no-renames", "--relative", *arguments))
    rows = ((path, head.split()) for head, path in zip(parts[::2], parts[1::2], strict=True))
    return {path: None if status == "D" else Blob(mode, blob) for path, (_, mode, _, blob, status) in rows}


def renames(root: Path, old: str, new: str) -> dict[str, str]:
    """The new path of each file that moved between two commits."""
    parts = split_names(git(root, "diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", old, new))
    return dict(zip(parts[1::3], parts[2::3], strict=True))


def read_files(root: Path, blobs: Mapping[str, Blob | None]) -> dict[str, bytes]:
    """The regular files among these as they would be checked out, so decrypted. One run of git reads them all."""
    wanted = {path: blob for path, blob in blobs.items() if blob and blob.mode in REGULAR}
    if not wanted:
        return {}
    prefix = git_text(root, "rev-parse", "--show-prefix")
    with _scratch(root) as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        set_entries(root, {prefix + path: blob for path, blob in wanted.items()}, env)
        git(root, "checkout-index", "--all", f"--prefix={folder}/files/", env=env, timeout=3600)
        return {path: Path(folder, "files", prefix, path).read_bytes() for path in wanted}


def store_file(root: Path, path: str, data: bytes | None, mode: str = PLAIN) -> Blob | None:
    """As `git add` would store it, so encrypted."""
    if data is None:
        return None
    return Blob(mode, git_text(root, "hash-object", "-w", f"--path={path}", "--stdin", stdin=data))


def make_commit(root: Path, parents: Collection[str], blobs: Mapping[str, Blob | None], message: str) -> str:
    """The first parent's files with these replaced. No branch moves."""
    with _scratch(root) as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git(root, "read-tree", next(iter(parents)), env=env)
        set_entries(root, blobs, env)
        tree = git_text(root, "write-tree", env=env)
    return commit_tree(root, tree, parents, message.encode(), identity(root), sign=signs_commits(root))


def stage(root: Path, paths: Iterable[str]) -> None:
    listing = join_names(paths)
    git(root, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing, timeout=3600)


def check_out(root: Path, old: str, new: str) -> None:
    """Moves the files from one commit to another, and refuses to overwrite an edit."""
    git(root, "update-index", "-q", "--refresh")
    git(root, "read-tree", "-m", "-u", old, new)


def move_head(root: Path, old: str, new: str, reason: str = "reflect sync") -> None:
    """Moves the current branch, unless it has left `old` in the meantime."""
    git(root, "update-ref", "-m", reason, "HEAD", new, old, env=identity(root))


def tracked(root: Path) -> set[str]:
    return set(split_names(git(root, "ls-files", "-z")))


def merge_text(base: bytes, mine: bytes, theirs: bytes, *options: str) -> bytes | None:
    """Git's three-way merge of one file. None if the two changed the same lines."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("mine", mine), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        try:
            return git(Path(folder), "merge-file", "--stdout", *options, "mine", "base", "theirs")
        except GitError:
            return None


def _scratch(root: Path) -> "tempfile.TemporaryDirectory[str]":
    """In a knowledge base's own repository, so that a killed run leaves no decrypted note anywhere else."""
    if not (root / ".git").exists():
        return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    (folder := (git_folder(root) or root) / "reflect" / "scratch").mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True)


def set_entries(root: Path, blobs: Mapping[str, Blob | None], env: Mapping[str, str] | None = None) -> None:
    """Puts these blobs into git's index, or into the one that `env` names."""
    nothing = Blob("0", "0" * len(empty_tree(root))) if None in blobs.values() else None
    rows = ((blob or nothing, path) for path, blob in sorted(blobs.items(), key=lambda item: item[1] is not None))
    listing = join_names(f"{blob.mode} {blob.id}\t{path}" for blob, path in rows if blob)
    git(root, "update-index", "-z", "--index-info", stdin=listing, env=env)
