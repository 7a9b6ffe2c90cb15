"""Finds or makes a repository, and says what state it is in: its settings, branches and unfinished operations."""

import os
from pathlib import Path

from reflect.store.git.runner import LONG_TIMEOUT, GitError, git, git_text
from reflect.store.projects.identity import find_checkout, git_folders

_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "BISECT_LOG": "a bisection",
}
_OPERATION_REFS = {"CHERRY_PICK_HEAD": "a cherry-pick", "REVERT_HEAD": "a revert"}
"""These are no files where git keeps its refs in a reftable."""
LOCK_FILES = ("index.lock", "HEAD.lock", "refs/heads/**/*.lock", "reftable/*.lock")
"""In the `.git` folder. Each of them stops a commit."""


def version(folder: Path) -> str:
    """What `git --version` says. The folder only has to exist."""
    return git_text(folder, "--version")


def init(root: Path) -> None:
    git(root, "init", "--quiet", "--initial-branch=main")


def checkout_of(root: Path) -> Path | None:
    """The top of the repository that holds this folder."""
    checkout = find_checkout(str(root))
    return Path(checkout) if checkout else None


def git_folder(root: Path) -> Path | None:
    """The `.git` folder of the repository that holds this folder."""
    checkout = checkout_of(root)
    return Path(git_folders(str(checkout))[0]) if checkout else None


def prefix_of(root: Path) -> str:
    """The path from the top of the repository to this folder, with a slash at its end. Empty at the top."""
    if checkout_of(root) == root:
        return ""
    return os.fsdecode(git(root, "rev-parse", "--show-prefix")).removesuffix("\n")


def resolve(root: Path, revision: str = "HEAD") -> str | None:
    """The commit that a revision names, if there is one."""
    try:
        return git_text(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        return None


def has_commits(root: Path) -> bool:
    return bool(checkout_of(root) and resolve(root))


def setting(root: Path, name: str) -> str:
    """One of git's own settings, or an empty string."""
    return git_text(root, "config", "--default=", "--get", name)


def current_branch(root: Path) -> str:
    return git_text(root, "symbolic-ref", "HEAD").removeprefix("refs/heads/")


def branch_names(root: Path) -> set[str]:
    """Its own branches and those of its remotes, without the remotes' names."""
    local = git_text(root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    fetched = git_text(root, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes")
    return {*local.split(), *fetched.split()}


def has_other_worktrees(root: Path) -> bool:
    return "\nworktree " in git_text(root, "worktree", "list", "--porcelain")


def operation_in_progress(root: Path) -> str | None:
    """Why a commit made now could be lost, or would spoil what the person is doing."""
    if (folder := git_folder(root)) is None:
        return None
    for name, operation in _OPERATIONS.items():
        if (folder / name).exists():
            return f"git is in the middle of {operation}"
    if (folder / "reftable").is_dir():
        running = [operation for ref, operation in _OPERATION_REFS.items() if resolve(root, ref)]
    else:
        running = [operation for ref, operation in _OPERATION_REFS.items() if (folder / ref).exists()]
    if running:
        return f"git is in the middle of {running[0]}"
    if git_text(root, "branch", "--show-current"):
        return None
    return "git is on no branch"


def delete_unreachable(root: Path) -> None:
    """Deletes the objects that no ref and no reflog leads to, however long the person's settings would keep them."""
    settings = ("-c", "gc.bigPackThreshold=0", "-c", "gc.packRefs=true")
    git(root, *settings, "gc", "--quiet", "--prune=now", timeout=LONG_TIMEOUT)
