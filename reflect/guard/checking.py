"""What is wrong with a guard: why it could never fire or never be satisfied, and which of its examples fail."""

import re
from collections.abc import Iterator

from reflect.errors import ReflectError
from reflect.guard.content import check_pattern
from reflect.guard.evaluate import Session, evaluate
from reflect.guard.paths import expand_braces, is_rooted
from reflect.guard.shell.arguments import fits, split_command
from reflect.guard.shell.script import is_simple_command
from reflect.guard.subject import Subject
from reflect.model.call import FileWrite, ToolCall
from reflect.model.guard import Guard, Unless

_EVERYTHING = ("*", "/*", "./*", "~/*", ".*")


def check_guard(guard: Guard) -> list[str]:
    """Each fault, as a sentence."""
    try:
        for field, pattern in (("content", guard.content), ("text", guard.text), ("unless text", guard.unless.text)):
            if pattern:
                check_pattern(pattern, field)
        return [*_command_faults(guard), *_glob_faults(guard), *_contradictions(guard)] or [*_example_faults(guard)]
    except ReflectError as error:
        return [str(error)]


def example_call(guard: Guard, example: str) -> ToolCall:
    """The call that one of a guard's examples stands for: a command, a path, or the text that is added."""
    if guard.commands:
        return ToolCall("shell", example)
    if guard.content:
        return ToolCall("write", writes=(FileWrite(_example_path((*guard.paths, "example")[0]), example),))
    return ToolCall("write", writes=(FileWrite(example),))


def _command_faults(guard: Guard) -> Iterator[str]:
    fields = {"command": guard.commands, "except": guard.exceptions if guard.commands else ()}
    for field, commands in (fields | {"unless ran": guard.unless.ran}).items():
        for command in commands:
            if not is_simple_command(command):
                yield f"guard {field} {command!r} must be one program and its arguments, with no pipe, list or redirect"
            elif any("*" in word and word not in _EVERYTHING for word in split_command(command)):
                yield (
                    f"guard {field} {command!r} cannot match: a command's words are compared as they are, not as globs."
                    " For files, use path; for the files of a commit, command 'git commit' with changed"
                )


def _glob_faults(guard: Guard) -> Iterator[str]:
    fields = {"path": guard.paths, "changed": guard.changed, "unless changed": guard.unless.changed}
    for field, globs in fields.items():
        for glob in globs:
            if ".." in glob.split("/") or not glob.strip("./ "):
                yield f"guard {field} {glob!r} cannot match: a glob names files below the top of the project"
            elif glob.startswith(("!", "^")) or glob.endswith("$") or "|" in glob:
                yield f"guard {field} {glob!r} cannot match: it must be a glob such as docs/**, with no ! ^ $ or |"
            elif ", " in glob:
                yield f"guard {field} {glob!r} is taken for one name; write several as a list, in [ ]"
            elif field != "path" and is_rooted(glob) and not glob.startswith("/"):
                yield f"guard {field} {glob!r} cannot match: only the project's own files count as changed"
    for branch in guard.branches:
        if re.search(r"[\s~^:\\|]|\.\.", branch):
            yield f"guard branch {branch!r} cannot match: no branch has such a name. Write several as a list, in [ ]"


def _contradictions(guard: Guard) -> Iterator[str]:
    patterns = list(map(split_command, guard.commands))
    if patterns and all(_fits_one(guard.exceptions, pattern) for pattern in patterns):
        yield "guard cannot match: except lets every one of its commands through"
    if guard.paths and set(guard.paths) <= set(guard.exceptions):
        yield "guard cannot match: except lets every one of its paths through"
    if guard.text and guard.text == guard.unless.text:
        yield "guard cannot match: text and unless text are the same"
    if guard.changed and set(guard.changed) <= set(guard.unless.changed):
        yield "guard cannot match: unless changed names the very files of changed"
    ran = list(map(split_command, guard.unless.ran))
    if ran and not guard.exceptions and all(_fits_one(guard.commands, words) for words in ran):
        yield "guard could never be satisfied: it catches the very command that unless ran asks for"
    if guard.finish and not guard.has_conditions:
        yield "guard finish needs a condition, such as unless ran: without one it would hold every turn"
    if guard.finish and (guard.catches or guard.allows):
        yield "guard finish takes no catches or allows, since no call stands for the end of a turn"


def _fits_one(commands: tuple[str, ...], words: tuple[str, ...]) -> bool:
    return bool(words) and any(fits(split_command(command), words) for command in commands)


def _example_faults(guard: Guard) -> Iterator[str]:
    """An example is one call, so it is held against what a call alone can show: the trigger and the text."""
    alone = guard._replace(branches=(), changed=(), unless=Unless(text=guard.unless.text))

    def is_caught(example: str) -> bool:
        result = evaluate(alone, Subject(example_call(guard, example)), Session())
        return result is not None and result.state == "fired"

    for example in guard.catches:
        if not is_caught(example):
            yield f"guard should catch {example!r}, but lets it through"
    if alone == guard:
        for example in guard.allows:
            if is_caught(example):
                yield f"guard should allow {example!r}, but catches it"


def _example_path(glob: str) -> str:
    """A path that the glob names."""
    path = expand_braces(glob.strip().replace("\\", "/"))[0]
    path = re.sub(r"\[[!^][^\]]*\]|\?", "_", re.sub(r"\*+", "example", path))
    path = re.sub(r"\[(\w)[^\]]*\]", r"\1", path)
    return path + "example" if path.endswith("/") else path
