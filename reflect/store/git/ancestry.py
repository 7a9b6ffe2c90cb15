"""How commits are related to each other."""

from pathlib import Path

from reflect.store.git.runner import GitError, git_text


def merge_base(root: Path, one: str, other: str) -> str | None:
    try:
        return git_text(root, "merge-base", one, other)
    except GitError:
        return None


def contains(root: Path, commit: str, ancestor: str) -> bool:
    """Whether `ancestor` is in the history of `commit`."""
    return merge_base(root, commit, ancestor) == ancestor


def only_in(tip: str, without: str | None) -> list[str]:
    """The revisions that stand for the commits which `tip` has and `without` lacks."""
    return [tip, f"^{without}"] if without else [tip]


def count_commits(root: Path, tip: str, without: str | None) -> int:
    """How many commits `tip` has and `without` lacks, merges aside."""
    return int(git_text(root, "rev-list", "--count", "--no-merges", *only_in(tip, without)))
