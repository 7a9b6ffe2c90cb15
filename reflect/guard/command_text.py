"""A command's text, for `text` conditions: its arguments, and the message or body that it reads from elsewhere."""

import re
from typing import TYPE_CHECKING, NamedTuple

from reflect.guard.paths import resolve
from reflect.guard.shell.arguments import Arguments, read_arguments
from reflect.guard.subject import Subject

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command

_FILE_FLAGS = ("--body-file", "--notes-file", "--description-file")
_GIT_FILE_FLAGS = ("-F", "--file")
_READS_FILE = r"\$\((?:cat\s+|<\s*)[\"']?([^\s\"'<>()|]+)[\"']?\s*\)"
_HEREDOC = r"\$\(\s*cat\s*<<(?s:.*)"
_ONLY_KNOWN_LATER = r"\$\(|\$\{?[A-Za-z_]"
_GAP = "\n[…]\n"
"""What stands for the middle of a long command in the log of turns."""


class CommandText(NamedTuple):
    """Each argument is also on a line of its own, so that `^` finds the start of a message."""

    text: str
    whole: bool
    """If not, a part is only known when the command runs, so what is not found may still be there."""


def command_text(subject: Subject, number: int) -> CommandText:
    """Of the script's command with this number."""
    command = subject.script.commands[number]
    arguments, words = read_arguments(command.words), command.words[1:]
    files = [*arguments.values_of(*_FILE_FLAGS), *(name for word in words for name in re.findall(_READS_FILE, word))]
    if arguments.program in ("git", "gh"):
        files += arguments.values_of(*_GIT_FILE_FLAGS)
    read = [
        command.stdin if name in ("-", "/dev/stdin") else _file_text(subject, command, number, name) for name in files
    ]
    values = [value for _, value in arguments.values]
    text = "\n".join([" ".join(words), *words, *values, *filter(None, read), command.stdin or ""])
    unread = (re.sub(f"{_READS_FILE}|{_HEREDOC}", "", word) for word in words)
    computed = any(re.search(_ONLY_KNOWN_LATER, word) for word in unread)
    return CommandText(text, not (None in read or computed or _GAP in text or _takes_text_from_elsewhere(arguments)))


def _file_text(subject: Subject, command: "Command", number: int, name: str) -> str | None:
    path = resolve(name, command.folder)
    text = subject.checkouts.text_of(path)
    for write in subject.writes:
        if write.path == path and write.after <= number:
            before = "" if write.replaces else text
            text = before + write.added if write.added and before is not None else None
    return text


def _takes_text_from_elsewhere(arguments: Arguments) -> bool:
    """From an editor, a template or earlier commits."""
    if arguments.program == "git" and arguments.operands[:1] == ("commit",):
        return not arguments.flags & {"--message", *_GIT_FILE_FLAGS}
    filled = {"--fill", "--fill-first", "--fill-verbose", "-f", "--template", "-T", "--web", "-w", "--editor"}
    return arguments.program == "gh" and bool(arguments.flags & filled)
