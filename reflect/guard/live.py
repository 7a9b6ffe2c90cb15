"""A call that is about to run on this machine, where the disk can say more than the call does."""

import os
from functools import cached_property

from reflect.guard.match import Subject
from reflect.guard.paths import resolve
from reflect.guard.shell.writes import Write
from reflect.text.decoding import decode_any

_LARGEST_FILE = 5_000_000


class LiveSubject(Subject):
    """A write through a symbolic link also writes its target, and a rewritten file adds only what it lacked."""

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

    def text_removed_by(self, write: Write) -> str:
        if not (write.replaces and os.path.isabs(write.path) and os.path.isfile(write.path)):
            return write.removed
        try:
            with open(write.path, "rb") as file:
                return decode_any(file.read(_LARGEST_FILE))[0]
        except OSError:
            return ""


class FinishedSubject(LiveSubject):
    """A call that has run already, so what its files held before is gone."""

    def text_removed_by(self, write: Write) -> str:
        return write.removed
