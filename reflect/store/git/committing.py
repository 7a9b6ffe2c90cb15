"""Makes commits, under the person's name and with their signature where they have set those."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from reflect.store.git import trees
from reflect.store.git.blobs import Blob
from reflect.store.git.repository import resolve
from reflect.store.git.runner import GitError, git, git_text, join_names

log = logging.getLogger("reflect")

_PATIENCE = 30
"""Seconds that a hook or a signing program gets."""
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def identity(root: Path, author: str | None = None) -> dict[str, str]:
    """Environment that names `reflect` wherever the person has set no name or address."""
    try:
        configured = git_text(root, "config", "--name-only", "--get-regexp", r"^user\.(name|email)$").split()
    except GitError:
        configured = []
    defaults = {"name": "reflect", "email": os.environ.get("EMAIL", "reflect@localhost")}
    env = {}
    for part, value in defaults.items():
        for variable in (f"GIT_AUTHOR_{part.upper()}", f"GIT_COMMITTER_{part.upper()}"):
            if f"user.{part}" not in configured and not os.environ.get(variable):
                env[variable] = value
    if author:
        env |= {"GIT_AUTHOR_NAME": author, "GIT_AUTHOR_EMAIL": "reflect@localhost"}
    return env


def signs_commits(root: Path) -> bool:
    return git_text(root, "config", "--type=bool", "--default=false", "--get", "commit.gpgSign") == "true"


def commit_paths(root: Path, paths: Sequence[str], message: str, author: str | None = None) -> str:
    """Commits these files and nothing else that is staged. A hook or a signature that fails is done without."""
    env, listing = identity(root, author), join_names(paths)
    git(root, "update-index", "--add", "--remove", "-z", "--stdin", stdin=listing)
    commit = ("commit", "--quiet", "--only", "--cleanup=whitespace", *_FROM_STDIN, f"--message={message}")
    try:
        git(root, *commit, stdin=listing, env=env, timeout=_PATIENCE)
    except GitError as error:
        without_hooks, cause = ("-c", f"core.hooksPath={os.devnull}", *commit), str(error).splitlines()[0]
        try:
            git(root, *without_hooks, stdin=listing, env=env, timeout=_PATIENCE)
            log.warning("committed without git hooks, after this failure: %s", cause)
        except GitError:
            git(root, *without_hooks, "--no-gpg-sign", stdin=listing, env=env)
            log.warning("committed unsigned and without git hooks, after this failure: %s", cause)
    return git_text(root, "rev-parse", "HEAD")


def commit_tree(
    root: Path, tree: str, parents: Iterable[str], message: bytes, env: Mapping[str, str], *, sign: bool
) -> str:
    """Makes a commit that no branch holds yet. A signature that fails is done without."""
    command = ("commit-tree", *(option for parent in parents for option in ("-p", parent)), tree)
    if sign:
        try:
            return git(root, *command, "--gpg-sign", stdin=message, env=env, timeout=_PATIENCE).decode().strip()
        except GitError as error:
            log.warning("committed unsigned, after this failure: %s", str(error).splitlines()[0])
    return git_text(root, *command, stdin=message, env=env)


def make_commit(
    root: Path, parents: Sequence[str], blobs: Mapping[str, Blob | None], message: str, author: str | None = None
) -> str:
    """Commits the first parent's files with these replaced. No branch moves."""
    tree = trees.write_tree(root, parents[0] if parents else None, blobs)
    return commit_tree(root, tree, parents, message.encode(), identity(root, author), sign=signs_commits(root))


def commit_to_branch(
    root: Path, branch: str, files: Mapping[str, bytes | None], message: str, author: str | None = None
) -> str:
    """Starts a branch at HEAD with one commit, and touches neither the working tree nor what is staged."""
    try:
        git(root, "check-ref-format", "--branch", branch)
    except GitError as error:
        raise GitError(f"{branch!r} is not a legal name for a branch") from error
    if resolve(root, f"refs/heads/{branch}"):
        raise GitError(f"the branch {branch} exists already", "Merge or delete it, or name another.")
    head = resolve(root)
    blobs = {path: trees.store_file(root, path, data) for path, data in files.items()}
    commit = make_commit(root, [head] if head else [], blobs, message, author)
    git(root, "update-ref", f"refs/heads/{branch}", commit, "", env=identity(root))
    return commit


def move_head(root: Path, old: str, new: str, reason: str = "reflect sync") -> None:
    """Moves the current branch, unless it has left `old` in the meantime."""
    git(root, "update-ref", "-m", reason, "HEAD", new, old, env=identity(root))
