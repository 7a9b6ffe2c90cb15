"""Says which files git tracks, which have changed, and which it ignores."""

import os
from collections.abc import Iterable
from pathlib import Path

from reflect.store.git.repository import checkout_of, prefix_of
from reflect.store.git.runner import GitError, git, join_names, split_names
from reflect.store.notes.own_files import is_own_file


def tracked(root: Path) -> set[str]:
    """The files that git has, to which no ignore rule applies. Empty outside a repository."""
    if checkout_of(root) is None:
        return set()
    return set(split_names(git(root, "ls-files", "-z")))


def unignored(root: Path) -> set[str]:
    """The files that git has, and the new ones that it does not ignore. Empty outside a repository."""
    if checkout_of(root) is None:
        return set()
    return set(split_names(git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")))


def uncommitted(root: Path) -> set[str]:
    """The files under `root` that differ from the last commit, relative to it, but for those that are `ignored`."""
    changed, passed_over = status(root)
    own = set(filter(is_own_file, passed_over))
    return changed | (own - ignore_rules(root, own, global_list=False).keys())


def status(root: Path) -> tuple[set[str], set[str]]:
    """As the person's own `git status` has them: the files under `root` that have changed, and the ignored ones."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=traditional")
    prefix = prefix_of(root)
    changed: set[str] = set()
    passed_over: set[str] = set()
    for entry in split_names(git(root, "status", *options, "--", ".")):
        state, path = entry[:2], entry[3:].removeprefix(prefix)
        if state == "!!":
            passed_over.add(path)
        else:
            changed.add(path)
    return changed, passed_over


def ignored(root: Path, paths: Iterable[str]) -> set[str]:
    """Those of the paths that stay out of git. The person's global ignore list has no say over our own files."""
    passed_over = set(ignore_rules(root, paths))
    own = set(filter(is_own_file, passed_over))
    return (passed_over - own) | ignore_rules(root, own, global_list=False).keys()


def ignore_rules(root: Path, paths: Iterable[str], *, global_list: bool = True) -> dict[str, str]:
    """For each of the paths that git ignores, the file with the rule that says so, from the top of the repository."""
    if not (listing := join_names(paths)):
        return {}
    settings = () if global_list else ("-c", f"core.excludesFile={os.devnull}")
    # check-ignore takes its paths literally anyway, and refuses to be told so.
    env = {"GIT_LITERAL_PATHSPECS": "0"}
    try:
        fields = split_names(git(root, *settings, "check-ignore", "-z", "-v", "--stdin", stdin=listing, env=env))
    except GitError:  # It exits 1 when nothing is ignored.
        return {}
    rules = zip(fields[::4], fields[2::4], fields[3::4], strict=True)
    return {path: source for source, pattern, path in rules if not pattern.startswith("!")}
