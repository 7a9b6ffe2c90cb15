"""Tells a file that `git clean` took, while it waited for its commit, from one that the person deleted.

`git clean -d` also removes empty folders, which git neither shows nor commits. So one is left as a witness.
"""

from contextlib import suppress
from pathlib import Path

from reflect.store.git import repository
from reflect.store.git.runner import git

_WITNESS = ".reflect-uncommitted"


def leave_witness(root: Path) -> None:
    """Call it when files are written that are not committed at once."""
    with suppress(OSError):
        (root / _WITNESS).mkdir(exist_ok=True)


def has_run(root: Path) -> bool:
    """Whether the witness is gone. It means something only where one was left."""
    return not (root / _WITNESS).is_dir()


def was_committed(root: Path, pattern: str) -> bool:
    """Whether any commit has had a file that matches this pathspec."""
    if not repository.has_commits(root):
        return False
    return bool(git(root, "rev-list", "-1", "HEAD", "--", pattern, env={"GIT_LITERAL_PATHSPECS": "0"}))
