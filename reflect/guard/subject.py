"""A tool call as guards look at it: what it runs and writes, and in which checkouts."""

import posixpath
import re
from functools import cached_property
from typing import TYPE_CHECKING

from reflect.guard.checkouts import SWITCHED_OFF, Checkouts
from reflect.guard.paths import resolve
from reflect.guard.shell.writes import WRITERS, Write
from reflect.model.call import ToolCall
from reflect.store.projects.identity import Project, identify, last_part

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command, Script

_WHOLE_FILE_TOOLS = ("write", "writefile", "writetofile", "create", "createfile")
_MAY_WRITE = rf">|\b(?:{'|'.join(WRITERS)})\b"
_MAY_MOVE = r"\b(?:cd|pushd)\s|\s-[cr]|--(?:dir|prefix|cwd|chdir|repo|work-tree)"


class Subject:
    """A call, analysed lazily and once. Without `checkouts`, relative globs start at `root`, or else at `cwd`."""

    def __init__(
        self, call: ToolCall, cwd: str | None = None, root: str | None = None, checkouts: Checkouts | None = None
    ) -> None:
        self.call = call
        self.checkouts = checkouts or Checkouts(Project("", root or cwd or "", ()))
        self.root = self.checkouts.own.root or None
        self.cwd = resolve(cwd, None) if cwd else self.root
        if call.folder:
            self.cwd = resolve(call.folder, self.cwd)

    @cached_property
    def bare_text(self) -> str:
        """The script in lower case and without quoting, for a quick look at which words it could hold."""
        text = (self.call.command or "").lower()
        return text.replace("\\\n", "").replace("\\", "").replace('"', "").replace("'", "")

    @cached_property
    def script(self) -> "Script":
        """The call's shell script, parsed."""
        from reflect.guard.shell.script import read_script

        return read_script(self.call.command or "", self.cwd)

    @cached_property
    def writes(self) -> list[Write]:
        """The files that the call changes, with resolved paths."""
        return self.stated_writes()

    def stated_writes(self) -> list[Write]:
        """The writes that the call itself names. The script is parsed only if it could hold one."""
        whole_file = self.call.name.lower().replace("_", "") in _WHOLE_FILE_TOOLS
        writes = [
            Write(resolve(write.path, self.cwd), write.added, write.removed, replaces=whole_file)
            for write in self.call.writes
        ]
        text = self.bare_text.replace("2>&1", "").replace(">/dev/null", "").replace("> /dev/null", "")
        return writes + self.script.writes if text and re.search(_MAY_WRITE, text) else writes

    def text_removed_by(self, write: Write) -> str:
        """The text that a write takes the place of."""
        return (self.checkouts.text_of(write.path) or "") if write.replaces else write.removed

    def checkout_of_write(self, write: Write) -> Project:
        """A file that is in no repository goes by the session's own project."""
        return self.checkouts.at(posixpath.dirname(write.path)) or self.checkouts.own

    def checkout_of_command(self, command: "Command") -> Project:
        """For `gh --repo`, only the other repository's name is known."""
        folder = command.folder
        checkout = self.checkouts.for_command(folder) if folder else self.checkouts.own
        if command.repository and last_part(command.repository) not in map(last_part, checkout.names):
            name = command.repository.lower().removeprefix("https://")
            return Project(name, "", (name, f"github.com/{name}"))
        return checkout

    def places(self) -> list[Project]:
        """The checkouts that the call acts in, after the session's own."""
        found = [self.checkouts.own, *map(self.checkout_of_write, self.writes)]
        if self.call.folder or (self.bare_text and re.search(_MAY_MOVE, self.bare_text)):
            found += map(self.checkout_of_command, self.script.commands) if self.call.command else ()
        return list(dict.fromkeys(found))


def scope_of(checkout: Project, project: str | None) -> Project | None:
    """Where the relative paths of this project's guard start, for a call in that checkout. None if it has no say."""
    if checkout is SWITCHED_OFF or (project is not None and project not in checkout.names):
        return None
    if checkout.superproject and project in (outer := identify(checkout.superproject)).names:
        return scope_of(outer, project)
    return checkout
