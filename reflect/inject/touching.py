"""Whether a tool call touches a trigger's files, runs its commands, or is the step before them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from reflect.guard.paths import glob_matches, literal_part, resolve
from reflect.guard.shell.arguments import family, read_arguments, split_command
from reflect.guard.shell.outline import outline, outline_of, satisfies
from reflect.guard.shell.writes import Write
from reflect.guard.subject import Subject, scope_of
from reflect.inject.trigger import Trigger

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command

_READERS = frozenset({"cat", "bat", "batcat", "head", "tail", "less", "more", "nl", "tac", "diff", "get-content"})
_SEARCHERS = frozenset({"grep", "egrep", "rg", "sed", "awk", "jq", "yq"})
"""Their first operand is a pattern or a program."""
_LAST_LOOKS = ("git status", "git diff")
"""After an edit, these are the step before a commit: `git add` often comes in one call with that."""


class Touching:
    """One call, for many triggers."""

    def __init__(self, subject: Subject, reads: Sequence[str], has_edited: Callable[[], bool]) -> None:
        """`reads` are the files that the tool itself reads. `has_edited` tells whether the session has changed one."""
        self._subject, self._reads, self._has_edited = subject, reads, has_edited
        self._running: dict[str, list[Command]] = {}

    def why(self, trigger: Trigger, project: str | None) -> str | None:
        """What calls for the trigger of this project, or of all. None if nothing does."""
        if self._files:
            for glob in trigger.paths:
                if literal_part(glob) in self._names and self._touches(glob, project):
                    return f"touches {glob}"
        if not self._subject.bare_text:
            return None
        for command in trigger.commands:
            if self._runs(command, project):
                return f"runs {command}"
        for step in trigger.steps_before:
            if self._runs(step, project):
                return f"runs {step}, the step before"
        if "git add" in trigger.steps_before:
            for step in _LAST_LOOKS:
                if self._runs(step, project) and self._has_edited():
                    return f"runs {step} after an edit, the step before"
        return None

    @cached_property
    def _files(self) -> list[Write]:
        """Those that it reads too."""
        subject = self._subject
        read = [resolve(path, subject.cwd) for path in self._reads]
        if subject.call.command:
            for command in subject.script.commands:
                read += [resolve(path, command.cwd) for path in _files_read(command)]
        return [*subject.writes, *map(Write, read)]

    @cached_property
    def _names(self) -> str:
        return "\n".join(file.path for file in self._files).lower()

    def _touches(self, glob: str, project: str | None) -> bool:
        for file in self._files:
            checkout = self._subject.checkout_of_write(file)
            if scope := scope_of(checkout, project):
                fold = self._subject.checkouts.ignores_case(checkout)
                if glob_matches(glob, file.path, scope.root or None, folder=file.folder, fold=fold):
                    return True
        return False

    def _runs(self, wanted: str, project: str | None) -> bool:
        if wanted not in self._running:
            pattern = split_command(wanted)
            possible = pattern and family(pattern[0]).lower() in self._subject.bare_text
            commands = self._subject.script.commands if possible else []
            self._running[wanted] = [each for each in commands if satisfies(outline(each.words), outline_of(wanted))]
        return any(scope_of(self._subject.checkout_of_command(each), project) for each in self._running[wanted])


def _files_read(command: "Command") -> Iterator[str]:
    program = family(command.words[0]).lower()
    if program in _READERS:
        yield from read_arguments(command.words).operands
    elif program in _SEARCHERS:
        arguments = read_arguments(command.words)
        yield from arguments.operands[0 if arguments.values_of("-e", "--expression") else 1 :]
