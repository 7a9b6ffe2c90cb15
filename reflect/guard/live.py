"""A call that is about to run on this machine, where the disk can say more than the call does."""

import os
from functools import cached_property

from reflect.guard.checkouts import SWITCHED_OFF, Checkouts, Uncommitted
from reflect.guard.paths import resolve
from reflect.guard.shell.writes import Write
from reflect.guard.subject import Subject
from reflect.model.call import ToolCall
from reflect.store.projects import identity
from reflect.store.projects.identity import Project
from reflect.text.decoding import decode_any

_LARGEST_FILE = 5_000_000


class LiveCheckouts(Checkouts):
    """The repositories on this machine. Each question is put to the disk once."""

    def __init__(self, own: Project, git_seconds: float | None = None) -> None:
        super().__init__(own)
        self._git_seconds = git_seconds
        self._at: dict[str, Project | None] = {}
        self._repositories: dict[str, str] = {}
        self._ignore_case: dict[str, bool] = {}
        self._uncommitted: dict[str, Uncommitted | None] = {}

    def at(self, folder: str) -> Project | None:
        if folder not in self._at:
            self._at[folder] = self._find(folder)
        return self._at[folder]

    def repository(self, checkout: Project) -> str:
        if checkout.root not in self._repositories:
            self._repositories[checkout.root] = identity.main_folder(checkout.root) if checkout.root else ""
        return self._repositories[checkout.root]

    def uncommitted(self, checkout: Project) -> Uncommitted | None:
        if checkout.root not in self._uncommitted:
            self._uncommitted[checkout.root] = None  # If git fails, it is not asked again for the next guard.
            if os.path.exists(f"{checkout.root}/.git"):
                self._uncommitted[checkout.root] = self._status(checkout.root)
        files = self._uncommitted[checkout.root]
        return files and Uncommitted(*map(set, files))

    def text_of(self, path: str) -> str | None:
        try:
            if not os.path.isfile(path):
                return None
            with open(path, "rb") as file:
                return decode_any(file.read(_LARGEST_FILE))[0]
        except OSError:
            return None

    def ignores_case(self, checkout: Project) -> bool:
        if checkout.root not in self._ignore_case:
            self._ignore_case[checkout.root] = bool(checkout.root) and identity.ignores_case(checkout.root)
        return self._ignore_case[checkout.root]

    def _find(self, folder: str) -> Project | None:
        try:
            top = identity.project_checkout(os.path.realpath(folder)) if os.path.isabs(folder) else None
        except ValueError:  # A name that no folder can have.
            return None
        if not top or resolve(top, None) == self.own.root:
            return self.own if top else super().at(folder)
        if identity.switched_off(folder):
            return SWITCHED_OFF
        found = identity.identify(folder)
        return found._replace(root=resolve(found.root, None))

    def _status(self, root: str) -> Uncommitted:
        from reflect.store.git.status import changed_files

        files = Uncommitted(set(), set(), set())
        for in_index, in_tree, name in changed_files(root, self._git_seconds):
            path = f"{root}/{name}"
            if in_index in "AMT":
                files.staged.add(path)
            if in_tree in "AMT":
                files.modified.add(path)
            if in_tree == "?":
                files.untracked.add(path)
        return files


class LiveSubject(Subject):
    """A write through a symbolic link also writes its target."""

    def __init__(self, call: ToolCall, cwd: str, project: Project, git_seconds: float | None = None) -> None:
        super().__init__(call, os.path.realpath(cwd), checkouts=LiveCheckouts(project, git_seconds))

    @cached_property
    def writes(self) -> list[Write]:
        """Each write under its own path and, if that leads through a link, under the real one."""
        return [seen for write in self.stated_writes() for seen in self._as_on_disk(write)]

    def _as_on_disk(self, write: Write) -> list[Write]:
        if not os.path.isabs(write.path) or "\0" in write.path:
            return [write]
        folder, name = os.path.split(write.path)
        try:
            real = os.path.realpath(write.path) if write.follows else os.path.join(os.path.realpath(folder), name)
        except ValueError:  # A name that no file can have.
            return [write]
        return [write._replace(path=path) for path in dict.fromkeys((write.path, resolve(real, None)))]
