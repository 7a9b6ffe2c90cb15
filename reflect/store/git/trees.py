"""Compares, reads and builds trees of files, and moves files between them, git's index and the working tree."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from reflect.store.git import listings
from reflect.store.git.blobs import PLAIN, Blob
from reflect.store.git.listings import FileDiff
from reflect.store.git.repository import git_folder, prefix_of, resolve
from reflect.store.git.runner import LONG_TIMEOUT, GitError, git, git_text, join_names

_UNDER_ROOT = ("-r", "--no-renames", "--relative")


def empty_tree(root: Path) -> str:
    return git_text(root, "hash-object", "-t", "tree", "--stdin")


def changes(root: Path, old: str | None, new: str) -> dict[str, Blob | None]:
    """What `new` has at each path under `root` where it differs from `old`. None is a deleted file."""
    files = listings.diff(root, "diff-tree", *_UNDER_ROOT, old or empty_tree(root), new)
    return {file.path: file.after for file in files}


def staged(root: Path) -> dict[str, Blob | None]:
    """What git's index has where it differs from the last commit."""
    head = resolve(root) or empty_tree(root)
    files = listings.diff(root, "diff-index", *_UNDER_ROOT, "--cached", "--ita-invisible-in-index", head)
    return {file.path: file.after for file in files}


def renames(root: Path, old: str, new: str) -> dict[str, str]:
    """The new path of each file that moved between two commits."""
    files = listings.diff(root, "diff-tree", "-r", "--find-renames", "--diff-filter=R", old, new)
    return {file.old_path: file.path for file in files}


def about_to_be_committed(top: Path) -> list[FileDiff]:
    """What is staged, with renames. `git commit -a` and `git commit PATH` give their hooks a temporary index."""
    index = os.environ.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": os.path.join(top, index)} if index else {}
    return listings.diff(top, "diff", "--find-renames", "--cached", env=env)


def changed_since_fork(top: Path, base: str, head: str) -> list[FileDiff]:
    """What `head` has changed since it left `base`, with renames, as a pull request shows it."""
    return listings.diff(top, "diff", "--find-renames", f"{base}...{head}")


def read_files(root: Path, blobs: Mapping[str, Blob | None]) -> dict[str, bytes]:
    """The regular files among these as they would be checked out, so decrypted. One run of git reads them all."""
    wanted = {path: blob for path, blob in blobs.items() if blob and blob.is_regular}
    if not wanted:
        return {}
    prefix = prefix_of(root)
    with _scratch(root) as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        set_entries(root, wanted, env)
        git(root, "checkout-index", "--all", f"--prefix={folder}/files/", env=env, timeout=LONG_TIMEOUT)
        return {path: Path(folder, "files", prefix, path).read_bytes() for path in wanted}


def store_file(root: Path, path: str, data: bytes | None, mode: str = PLAIN) -> Blob | None:
    """As `git add` would store it, so encrypted."""
    if data is None:
        return None
    return Blob(mode, git_text(root, "hash-object", "-w", f"--path={path}", "--stdin", stdin=data))


def write_tree(root: Path, commit: str | None, blobs: Mapping[str, Blob | None]) -> str:
    """Stores a commit's tree with these files under `root` replaced. None deletes a file."""
    with _scratch(root) as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git(root, "read-tree", commit or "--empty", env=env)
        set_entries(root, blobs, env)
        return git_text(root, "write-tree", env=env)


def set_entries(root: Path, blobs: Mapping[str, Blob | None], env: Mapping[str, str] | None = None) -> None:
    """Puts these files under `root` into git's index, or into the one that `env` names. None deletes a file."""
    prefix = prefix_of(root)
    rows = []
    if deleted := [path for path, blob in blobs.items() if blob is None]:
        # These come first, since a new file may take the place of a folder.
        no_id = "0" * len(empty_tree(root))
        rows += [f"0 {no_id}\t{prefix}{path}" for path in deleted]
    rows += [f"{blob.mode} {blob.id}\t{prefix}{path}" for path, blob in blobs.items() if blob]
    git(root, "update-index", "-z", "--index-info", stdin=join_names(rows), env=env)


def stage(root: Path, paths: Iterable[str]) -> None:
    listing = join_names(paths)
    git(root, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing, timeout=LONG_TIMEOUT)


def check_out(root: Path, old: str, new: str) -> None:
    """Moves the files from one commit to another, and refuses to overwrite an edit."""
    git(root, "update-index", "-q", "--refresh")
    git(root, "read-tree", "-m", "-u", old, new)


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
    folder = (git_folder(root) or root) / "reflect" / "scratch"
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True)
