"""A past session's checkouts, as its transcript and the commands in it show them."""

import os
import re
from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING

from reflect.guard.checkouts import Checkouts, Uncommitted
from reflect.guard.git_effects import apply_to_index, branch_after, git_arguments, is_commit, new_checkout
from reflect.guard.live import LiveCheckouts
from reflect.guard.paths import glob_matches, is_computed, relative_to, resolve
from reflect.guard.subject import Subject
from reflect.store.projects.identity import Project

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command

_WORKTREE_INSIDE = re.compile(r"(?:\.[\w-]+/worktrees|\.worktrees?|\.conductor|\.trees)/[^/]+")
_FILE_NAME = re.compile(r"[^*$`]*\w\.\w+")


class PastCheckouts(Checkouts):
    """Its worktrees may be gone, and whatever the disk says of a branch or a file is about today."""

    def __init__(self, own: Project) -> None:
        super().__init__(own)
        self._today = LiveCheckouts(self.own)
        self._roots = [resolve(name, None) for name in (own.root, *own.names) if own.marked and os.path.isabs(name)]
        self._roots = self._roots or [self.own.root] * bool(self.own.root)
        self._at: dict[str, Project | None] = {}
        self._recorded_branch: str | None = None
        self._branches: dict[str, str | None] = {}
        self._uncommitted: dict[str, Uncommitted] = defaultdict(lambda: Uncommitted(set(), set(), set()))
        self._removed: set[str] = set()
        self._texts: dict[str, str] = {}

    def at(self, folder: str) -> Project | None:
        if folder not in self._at:
            self._at[folder] = self._find(folder)
        return self._at[folder]

    def for_command(self, folder: str) -> Project:
        """A folder that is gone may have been any repository."""
        if checkout := self.at(folder):
            return checkout
        is_gone = self.own.root and os.path.isabs(folder) and not is_computed(folder) and not os.path.isdir(folder)
        return Project(folder, folder, ()) if is_gone else self.own

    def branch(self, checkout: Project) -> str | None:
        return self._branches.get(checkout.root)

    def uncommitted(self, checkout: Project) -> Uncommitted:
        staged, modified, untracked = self._uncommitted[checkout.root]
        ignored = _ignored_globs(self._roots[-1]) if untracked and self._roots else ()
        seen = {path for path in untracked if not any(glob_matches(glob, path, checkout.root) for glob in ignored)}
        return Uncommitted(set(staged), set(modified), seen)

    def text_of(self, path: str) -> str | None:
        return self._texts.get(path)

    def note_branch(self, cwd: str | None, branch: str | None) -> None:
        """What the transcript says. Some hosts repeat the session's first branch for good, so only a change counts."""
        if branch != self._recorded_branch:
            self._recorded_branch = branch
            checkout = (cwd and self.at(resolve(cwd, None))) or self.own
            self._branches[checkout.root] = None if branch == "HEAD" else branch

    def note_named_files(self, subject: Subject) -> None:
        """A file that `git add` names has changed, even if it was a sub-agent or the person who changed it."""
        if "git" not in subject.bare_text or "add" not in subject.bare_text:
            return
        for command in subject.script.commands:
            if (git := git_arguments(command)) and git.operands[0] == "add":
                named = {resolve(name, command.folder) for name in git.operands[1:] if _FILE_NAME.fullmatch(name)}
                self._uncommitted[subject.checkout_of_command(command).root].modified.update(named - self._removed)

    def note_call(self, subject: Subject, *, failed: bool) -> None:
        """Follows a call that ran."""
        for write in subject.writes:
            files = self._uncommitted[subject.checkout_of_write(write).root]
            self._texts.pop(write.path, None)
            if write.removes:
                self._removed.add(write.path)
                files.modified.discard(write.path)
                files.untracked.discard(write.path)
                continue
            self._removed.discard(write.path)
            (files.modified if write.removed else files.untracked).add(write.path)
            if write.replaces and write.added:
                self._texts[write.path] = write.added
        if "git" in subject.bare_text or "checkout" in subject.bare_text:
            for command in subject.script.commands:
                self._note_command(command, subject.checkout_of_command(command), failed=failed)

    def _note_command(self, command: "Command", checkout: Project, *, failed: bool) -> None:
        if made := new_checkout(command):
            self._roots.insert(0, made[0])
            self._at.clear()
            self._branches[made[0]] = made[1]
        before = self.branch(checkout)
        if (after := branch_after(command, before)) != before:
            self._branches[checkout.root] = None if failed else after
        if not (failed and is_commit(command)):
            apply_to_index(command, self._uncommitted[checkout.root])

    def _find(self, folder: str) -> Project | None:
        for root in self._roots:
            if (rest := relative_to(folder, root)) is not None:
                worktree = _WORKTREE_INSIDE.match(rest)
                return self.own._replace(root=f"{root}/{worktree[0]}" if worktree else root)
        return self._today.at(folder)


@lru_cache(maxsize=64)
def _ignored_globs(root: str) -> tuple[str, ...]:
    """Today's, which errs on the side of not accusing."""
    text = LiveCheckouts(Project("", "", ())).text_of(f"{root}/.gitignore") or ""
    return tuple(line for line in text.splitlines() if line.strip() and not line.startswith(("#", "!")))
