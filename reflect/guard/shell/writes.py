"""The files that one command changes, as far as its words tell."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from reflect.guard.paths import resolve
from reflect.guard.shell.arguments import Arguments, family, read_arguments

WRITERS = ("tee", "sed", "perl", "cp", "mv", "ln", "install", "rm", "unlink", "touch", "truncate", "dd", "curl", "wget")


class Write(NamedTuple):
    """A change to one path: new text, a deletion or a move."""

    path: str
    added: str = ""
    removed: str = ""
    folder: bool = False
    """The path may be a folder."""
    whole: bool = False
    """All that is under the path goes with it."""
    replaces: bool = False
    """`added` is the file's whole new text."""
    follows: bool = True
    """If the path is a symbolic link, it is the link's target that changes."""
    after: int = 0
    """How many of its script's commands have started by then."""

    @property
    def removes(self) -> bool:
        """Whether the path is gone afterwards."""
        return not self.follows and not self.folder


def files_written(words: Sequence[str], stdin: str | None) -> list[Write]:
    """With paths relative to the folder that the command runs in."""
    if family(words[0]) == "git":
        return _written_by_git(words)
    if family(words[0]) not in WRITERS:
        return []
    arguments = read_arguments(words)
    operands = arguments.operands
    match arguments.program:
        case "tee":
            return [Write(path, stdin or "", replaces=not arguments.flags & {"-a", "--append"}) for path in operands]
        case "rm" | "unlink":
            return [Write(path, whole="--recursive" in arguments.flags, follows=False) for path in operands]
        case "sed" | "perl":
            return _edited_in_place(arguments)
        case "cp" | "mv" | "ln" | "install":
            return _copied(arguments)
        case "dd":
            return [Write(operand[3:]) for operand in operands if operand.startswith("of=")]
        case "curl" | "wget":
            return [Write(path) for path in arguments.values_of("--output", "--output-document") if path != "-"]
        case _:
            return [Write(path) for path in operands]


def git_path(git: Arguments, path: str) -> str:
    """A path that was given to git, as seen from where git was started: each `-C` changes the folder."""
    for folder in reversed(git.values_of("-C")):
        path = resolve(path, folder)
    return path


def _written_by_git(words: Sequence[str]) -> list[Write]:
    git = read_arguments(words)
    if git.operands[:1] not in (("rm",), ("mv",)) or git.flags & {"--cached", "-n", "--dry-run"}:
        return []
    writes = files_written(words[words.index(git.operands[0]) :], None)
    return [write._replace(path=git_path(git, write.path)) for write in writes]


def _edited_in_place(arguments: Arguments) -> list[Write]:
    if not arguments.flags & {"--in-place", "-i"}:
        return []
    # The sed of macOS takes an empty suffix as a word of its own.
    files = [operand for operand in arguments.operands if operand]
    scripts = arguments.values_of("--expression", "-e", "-E")
    if not scripts and "--file" not in arguments.flags:
        scripts, files = files[:1], files[1:]
    added, removed = "", ""
    for script in scripts:
        if swap := re.match(r"[\d,$]*s([/|#@,:])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1", script):
            removed += swap[2].replace("\\", "") + "\n"
            added += swap[3].replace("\\n", "\n").replace("\\", "") + "\n"
        elif insert := re.match(r"(?s)(?:\d+|\$|/[^/]*/) ?[aic][\\ ]?(.*)", script):
            added += insert[1] + "\n"
    return [Write(path, added, removed) for path in files]


def _copied(arguments: Arguments) -> list[Write]:
    sources = list(arguments.operands)
    named = arguments.values_of("--target-directory")
    if len(sources) + len(named) < 2:
        return []
    target = named[0] if named else sources.pop()
    writes = [Write(source, whole=True, follows=False) for source in sources] if arguments.program == "mv" else []
    if named or len(sources) > 1 or target.rpartition("/")[2] in ("", ".", ".."):
        names = [posixpath.basename(source.rstrip("/")) for source in sources]
        return writes + [Write(posixpath.join(target, name), folder=True) for name in names]
    return [*writes, Write(target, folder=True, follows=arguments.program == "cp")]
