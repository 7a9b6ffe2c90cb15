"""Whether a tool call breaks a guard. The parser is loaded only for a call that some guard could match."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from reflect.errors import ReflectError
from reflect.guard.content import adds, check_pattern
from reflect.guard.paths import expand_braces, glob_matches, resolve
from reflect.guard.shell.arguments import family, fits, program_name, read_arguments
from reflect.guard.shell.programs import SUBCOMMAND_ALIASES
from reflect.guard.shell.wrappers import RUNNERS, Words
from reflect.guard.shell.writes import WRITERS, Write
from reflect.model.call import FileWrite, ToolCall
from reflect.model.guard import Guard

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command, Script

_WHOLE_FILE_TOOLS = ("write", "writefile", "writetofile", "create", "createfile")


class Subject:
    """A call, analysed lazily and once. Relative globs start at `root`, or without one at `cwd`."""

    def __init__(self, call: ToolCall, cwd: str | None = None, root: str | None = None) -> None:
        self.call = call
        self.cwd = resolve(cwd or root or "", None) if cwd or root else None
        self.root = resolve(root, None) if root else self.cwd

    def rooted_at(self, root: str) -> "Subject":
        """The same call, for a guard whose relative globs start elsewhere."""
        return type(self)(self.call, self.cwd, root)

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

    def text_removed_by(self, write: Write) -> str:
        """The text that a write takes the place of."""
        return write.removed

    def stated_writes(self) -> list[Write]:
        """The writes that the call itself names. The script is parsed only if it could hold one."""
        whole_file = self.call.name.lower().replace("_", "") in _WHOLE_FILE_TOOLS
        writes = [
            Write(resolve(write.path, self.cwd), write.added, write.removed, replaces=whole_file)
            for write in self.call.writes
        ]
        text = self.bare_text.replace("2>&1", "").replace(">/dev/null", "").replace("> /dev/null", "")
        may_write = text and (">" in text or re.search(rf"\b(?:{'|'.join(WRITERS)})\b", text))
        return writes + self.script.writes if may_write else writes


def matches(guard: Guard, subject: Subject) -> str | None:
    """The simple command or the path that breaks the guard.

    Raises `PatternTimeout`, or `InvalidInput` for a content pattern that does not compile.
    """
    return _match_command(guard, subject) if guard.command else _match_write(guard, subject)


def example_call(guard: Guard, example: str) -> ToolCall:
    """The call that one of a guard's examples stands for: a command, a path, or the text that is added."""
    if guard.command:
        return ToolCall("shell", example)
    if guard.content:
        return ToolCall("write", writes=(FileWrite(_example_path(guard.path or "example"), example),))
    return ToolCall("write", writes=(FileWrite(example),))


def check_guard(guard: Guard) -> list[str]:
    """What is wrong with a guard, its own examples included."""
    try:
        if guard.content:
            check_pattern(guard.content)
        if guard.command:
            from reflect.guard.shell.script import is_simple_command

            commands = [("command", guard.command), *(("except", command) for command in guard.exceptions)]
            if problems := [
                f"guard {field} {command!r} must be one program and its arguments, with no pipe, list or redirect"
                for field, command in commands
                if not is_simple_command(command)
            ]:
                return problems
        missed = [example for example in guard.catches if not matches(guard, Subject(example_call(guard, example)))]
        caught = [example for example in guard.allows if matches(guard, Subject(example_call(guard, example)))]
    except ReflectError as error:
        return [str(error)]
    return [
        *(f"guard should catch {example!r}, but lets it through" for example in missed),
        *(f"guard should allow {example!r}, but catches it" for example in caught),
    ]


def _split_command(command: str) -> Words:
    if not any(sign in command for sign in "'\""):
        return tuple(command.split())
    import shlex

    try:
        return tuple(shlex.split(command))
    except ValueError:
        return ()


def _match_command(guard: Guard, subject: Subject) -> str | None:
    pattern = _split_command(guard.command or "")
    if not pattern or not _could_hold(subject.bare_text, pattern):
        return None
    for command in subject.script.commands:
        if fits(pattern, command.words) and not _is_let_through(guard, pattern, command):
            return command.text
    return None


def _could_hold(text: str, pattern: Words) -> bool:
    """A quick look, without parsing, at whether the script could run this program and subcommand."""
    program = family(pattern[0])
    if program.lower() not in text:
        return False
    subcommand = read_arguments(pattern).operands[:1]
    return (
        not subcommand or not subcommand[0].isalpha() or program in SUBCOMMAND_ALIASES or subcommand[0].lower() in text
    )


def _is_let_through(guard: Guard, pattern: Words, command: "Command") -> bool:
    """Whether a command that fits the pattern is an exception, or the very way that the guard advises."""
    layers = (*command.outer, command.words)
    if any(fits(_split_command(exception), words) for exception in guard.exceptions for words in layers):
        return True
    if "--help" in command.words and "--help" not in pattern:
        return True
    outer = {family(words[0]) for words in command.outer}
    instead = (guard.instead or "").replace("`", "").split()
    if not instead:
        # A guard on a bare `python` or `pytest` is most often about running it outside the project's environment.
        return len(pattern) == 1 and bool(outer & RUNNERS)
    # The advised way may contain the guarded one: `uv run pytest` for `pytest`, `python3` for `python`.
    if instead[0] in RUNNERS and instead[0] in outer:
        return any(set(instead[1:2]) <= set(words) for words in command.outer)
    if family(instead[0]) in outer or outer & RUNNERS & set(instead):
        return True
    respelled = instead[0] != pattern[0] and program_name(instead[0]).startswith(program_name(pattern[0]))
    return respelled and f"/{command.words[0]}".endswith("/" + instead[0].removeprefix("./"))


def _match_write(guard: Guard, subject: Subject) -> str | None:
    if not guard.path and not guard.content:
        return None
    for write in subject.writes:
        if guard.path and not glob_matches(
            guard.path, write.path, subject.root, folder=write.folder, whole=write.whole
        ):
            continue
        if any(
            glob_matches(glob, write.path, subject.root, folder=write.folder or write.whole)
            for glob in guard.exceptions
        ):
            continue
        if not guard.content or _adds_content(guard.content, write, subject):
            return write.path.removeprefix(f"{subject.root}/") if subject.root else write.path
    return None


def _adds_content(pattern: str, write: Write, subject: Subject) -> bool:
    """The old file is read only once the new text matches, since decoding it may take a slow import."""
    return adds(pattern, write.added, "") and adds(pattern, write.added, subject.text_removed_by(write))


def _example_path(glob: str) -> str:
    """A path that the glob names."""
    path = expand_braces(glob.strip().replace("\\", "/"))[0]
    path = re.sub(r"\[[!^][^\]]*\]|\?", "_", re.sub(r"\*+", "example", path))
    path = re.sub(r"\[(\w)[^\]]*\]", r"\1", path)
    return path + "example" if path.endswith("/") else path
