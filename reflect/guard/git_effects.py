"""What git commands do to a checkout's branch and to its next commit, as far as their words tell."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from reflect.guard.checkouts import Uncommitted
from reflect.guard.paths import relative_to, resolve
from reflect.guard.shell.arguments import Arguments, family, read_arguments

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command

_NEW_BRANCH = ("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
_FILE_OR_COMMIT = r".*\.[A-Za-z]\w{0,4}|\.{1,2}(?:/.*)?|.*/"
_NO_BRANCH = r"-|.*[$`~^@].*|(?:origin|upstream)/.*|[0-9a-f]{7,40}|(?:FETCH_)?HEAD"


def git_arguments(command: "Command") -> Arguments | None:
    """A git command from its subcommand on, since git's own `-c` and `-C` mean something else after that."""
    if family(command.words[0]) != "git" or not (subcommand := read_arguments(command.words).operands[:1]):
        return None
    return read_arguments(("git", *command.words[command.words.index(subcommand[0]) :]))


def branch_after(command: "Command", branch: str | None) -> str | None:
    """The branch once this command has passed. None if there is none, or the words do not tell."""
    if command.words[:3] == ("gh", "pr", "checkout"):
        return None
    if not (git := git_arguments(command)):
        return branch
    verb, *names = git.operands
    if verb == "branch" and git.flags & {"-m", "-M", "--move"} and names[:-1] in ([], [branch]):
        return _branch_name(names[-1]) if names else branch
    if verb not in ("checkout", "switch"):
        return branch
    if created := git.values_of(*_NEW_BRANCH):
        return _branch_name(created[0])
    if git.flags & {"--detach", "-d", "--track", "-t"}:
        return None
    restores_files = verb == "checkout" and ("--" in git.flags or len(names) != 1)
    if restores_files or not names or (verb == "checkout" and re.fullmatch(_FILE_OR_COMMIT, names[0])):
        return branch
    return _branch_name(names[0])


def new_checkout(command: "Command") -> tuple[str, str | None] | None:
    """The folder that `git worktree add` makes, and its branch if the words tell."""
    git = git_arguments(command)
    if not git or git.operands[:2] != ("worktree", "add") or len(git.operands) < 3:
        return None
    folder = resolve(git.operands[2], command.folder)
    named = [*git.values_of("-b", "-B"), *git.operands[3:], posixpath.basename(folder)]
    return folder, None if "--detach" in git.flags else _branch_name(named[0])


def is_commit(command: "Command") -> bool:
    git = git_arguments(command)
    return git is not None and git.operands[0] == "commit"


def files_committed(command: "Command", files: Uncommitted) -> set[str]:
    """What this `git commit` would add or change."""
    git = git_arguments(command)
    assert git
    if paths := git.operands[1:]:
        named = _named(paths, command, files.staged | files.modified)
        return named | files.staged if git.flags & {"-i", "--include"} else named
    return files.staged | files.modified if "--all" in git.flags else set(files.staged)


def apply_to_index(command: "Command", files: Uncommitted) -> None:
    """Moves files between staged, modified and untracked as this command would."""
    if not (git := git_arguments(command)) or git.flags & {"--dry-run", "--help"}:
        return
    verb, *paths = git.operands
    if verb in ("add", "stage"):
        _stage(git, command, files)
    elif verb == "commit":
        _forget(files, files_committed(command, files))
    elif verb == "reset" or (verb == "restore" and git.flags & {"--staged", "-S"}):
        paths = [path for path in paths if not re.fullmatch(_NO_BRANCH, path)]
        unstaged = _named(paths, command, files.staged) if paths else set(files.staged)
        if "--soft" not in git.flags:
            files.staged.difference_update(unstaged)
            files.untracked.update(() if "--hard" in git.flags else unstaged)
    elif verb == "rm":
        _forget(files, _named(paths, command, files.staged | files.modified))
    elif verb == "stash" and paths[:1] in ([], ["push"]):
        _forget(files, files.staged | files.modified)


def _stage(git: Arguments, command: "Command", files: Uncommitted) -> None:
    paths = git.operands[1:]
    added = files.modified if "--update" in git.flags else files.modified | files.untracked
    if paths:
        added = _named(paths, command, added)
    elif not git.flags & {"--all", "--update"}:
        return
    if "--force" in git.flags:  # Ignored files are in no listing.
        added = added | {resolve(path, command.folder) for path in paths if path != "."}
    added = set(added)
    _forget(files, added)
    files.staged.update(added)


def _forget(files: Uncommitted, paths: set[str]) -> None:
    for listing in files:
        listing.difference_update(paths)


def _named(pathspecs: Sequence[str], command: "Command", paths: Iterable[str]) -> set[str]:
    """The paths that these pathspecs of git's name."""
    wanted, excluded = [], []
    for pathspec in pathspecs:
        if exclusion := re.match(r":(?:[!^]|\(exclude\))", pathspec):
            excluded.append(resolve(pathspec[exclusion.end() :], command.folder))
        else:
            wanted.append("/" if pathspec == ":/" else resolve(pathspec, command.folder))
    return {path for path in paths if _is_named(path, wanted or ["/"]) and not _is_named(path, excluded)}


def _is_named(path: str, pathspecs: Sequence[str]) -> bool:
    return any(relative_to(path, each) is not None or ("*" in each and fnmatchcase(path, each)) for each in pathspecs)


def _branch_name(word: str) -> str | None:
    return None if re.fullmatch(_NO_BRANCH, word) else word
