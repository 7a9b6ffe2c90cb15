"""The state of a checkout when one command of a script starts, after the commands before it."""

from functools import lru_cache
from typing import TYPE_CHECKING

from reflect.guard.git_effects import apply_to_index, branch_after, files_committed, is_commit, new_checkout
from reflect.guard.paths import is_computed, relative_to
from reflect.guard.subject import Subject

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command


# Many guards ask the same of one call.
@lru_cache(maxsize=8)
def branch_at(subject: Subject, number: int) -> str | None:
    """None if there is none, or it cannot be told."""
    commands = subject.script.commands
    folder, checkout = commands[number].folder or "", subject.checkout_of_command(commands[number])
    branch = subject.checkouts.branch(checkout) if _is_in_a_checkout(subject, commands[number]) else None
    for earlier in commands[:number]:
        if (made := new_checkout(earlier)) and relative_to(folder, made[0]) is not None:
            branch = made[1]
        elif earlier.words[:2] in (("git", "clone"), ("git", "init")) and folder != subject.cwd:
            branch = None
        elif subject.checkout_of_command(earlier) == checkout:
            branch = branch_after(earlier, branch)
    return branch


@lru_cache(maxsize=8)
def committed_at(subject: Subject, number: int) -> set[str] | None:
    """The files that a `git commit` would add or change, as far as they are known. None for any other command."""
    commands = subject.script.commands
    if not is_commit(commands[number]):
        return None
    checkout = subject.checkout_of_command(commands[number])
    if not _is_in_a_checkout(subject, commands[number]) or not (files := subject.checkouts.uncommitted(checkout)):
        return set()
    for place, command in enumerate(commands[: number + 1]):
        for write in (write for write in subject.writes if write.after == place):
            if write.removes:
                gone = {path for listing in files for path in listing if relative_to(path, write.path) is not None}
                files.modified.difference_update(gone)
                files.untracked.difference_update(gone)
            elif write.path not in files.modified:
                files.untracked.add(write.path)
        if place < number and subject.checkout_of_command(command) == checkout:
            apply_to_index(command, files)
    return files_committed(commands[number], files)


def _is_in_a_checkout(subject: Subject, command: "Command") -> bool:
    folder = command.folder
    return folder is None or (not is_computed(folder) and subject.checkouts.at(folder) is not None)
