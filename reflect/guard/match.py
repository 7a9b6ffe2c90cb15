"""Which commands and writes of a call a guard's trigger names. Conditions are for `evaluate`."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from reflect.guard.content import adds, required_text
from reflect.guard.paths import glob_matches, literal_part, relative_to
from reflect.guard.shell.arguments import family, fits, program_name, read_arguments, split_command
from reflect.guard.shell.environments import names_an_environment, runs_in_an_environment
from reflect.guard.shell.programs import SUBCOMMAND_ALIASES
from reflect.guard.shell.wrappers import RUNNERS, Words
from reflect.guard.shell.writes import Write
from reflect.guard.subject import Subject, scope_of
from reflect.model.guard import Guard
from reflect.store.projects.identity import Project

if TYPE_CHECKING:
    from reflect.guard.shell.script import Command

T = TypeVar("T")


class Hit(NamedTuple):
    """One command or write that a trigger names."""

    text: str
    """The simple command, or the path."""
    checkout: Project
    """Where it acts."""
    scope: Project
    """Where the guard's relative globs start: that checkout, or for a submodule perhaps the one around it."""
    command: int | None = None
    """Its number in the script."""


class Sieve(Generic[T]):
    """Finds the few among many guards whose trigger could name a call, by text that the call would have to hold."""

    def __init__(self, guards: Iterable[tuple[Guard, T]]) -> None:
        """Each guard comes with what stands for it."""
        self._by_words: dict[tuple[str, ...], list[T]] = {}
        self._by_write: dict[tuple[str, str], list[T]] = {}
        for guard, item in guards:
            for command in guard.commands:
                self._by_words.setdefault(telltale_words(command), []).append(item)
            if not guard.paths and not guard.content:
                continue
            for glob in guard.paths or [""]:
                self._by_write.setdefault((literal_part(glob), required_text(guard.content or "")), []).append(item)

    def possible(self, subject: Subject) -> list[T]:
        found: list[T] = []
        if text := subject.bare_text:
            for words, items in self._by_words.items():
                if words[0] in text and words[-1] in text:
                    found += items
        if self._by_write:
            for write in subject.writes:
                path = write.path.lower()
                for (in_path, in_text), items in self._by_write.items():
                    if (write.whole or in_path in path) and in_text in write.added:
                        found += items
        return list(dict.fromkeys(found))


def hits(guard: Guard, subject: Subject, project: str | None = None) -> Iterator[Hit]:
    """For a guard of this project, or of all. Raises `PatternTimeout`, or `InvalidInput` for a bad pattern."""
    if guard.commands:
        yield from _command_hits(guard, subject, project)
    elif guard.paths or guard.content:
        yield from _write_hits(guard, subject, project)


@cache
def telltale_words(command: str) -> tuple[str, ...]:
    """What a script's bare text must hold if it is to run this command."""
    if not (pattern := split_command(command)):
        return ("\0",)
    program, subcommand = family(pattern[0]), read_arguments(pattern).operands[:1]
    spelled_one_way = subcommand and subcommand[0].isalpha() and program not in SUBCOMMAND_ALIASES
    return (program.lower(), subcommand[0].lower()) if spelled_one_way else (program.lower(),)


def _command_hits(guard: Guard, subject: Subject, project: str | None) -> Iterator[Hit]:
    text = subject.bare_text
    possible = [each for each in guard.commands if all(word in text for word in telltale_words(each))]
    patterns = list(map(split_command, possible))
    if not patterns:
        return
    for number, command in enumerate(subject.script.commands):
        if any(fits(pattern, command.words) and not _is_let_through(guard, pattern, command) for pattern in patterns):
            if names_an_environment(guard.instead) and runs_in_an_environment(
                command, subject.script.commands[:number]
            ):
                continue
            checkout = subject.checkout_of_command(command)
            if scope := scope_of(checkout, project):
                yield Hit(command.text, checkout, scope, number)


def _is_let_through(guard: Guard, pattern: Words, command: "Command") -> bool:
    """Whether a command that fits the pattern is an exception, or the very way that the guard advises."""
    layers = (*command.outer, command.words)
    if any(fits(split_command(exception), words) for exception in guard.exceptions for words in layers):
        return True
    if "--help" in command.words and "--help" not in pattern:
        return True
    if guard.has_conditions:
        return "--dry-run" in command.words and "--dry-run" not in pattern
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


def _write_hits(guard: Guard, subject: Subject, project: str | None) -> Iterator[Hit]:
    for write in subject.writes:
        checkout = subject.checkout_of_write(write)
        scope = scope_of(checkout, project)
        if not scope or not _is_guarded(
            guard, write, scope.root or None, fold=subject.checkouts.ignores_case(checkout)
        ):
            continue
        if not guard.content or _adds_content(guard.content, write, subject):
            yield Hit((scope.root and relative_to(write.path, scope.root)) or write.path, checkout, scope)


def _is_guarded(guard: Guard, write: Write, root: str | None, *, fold: bool) -> bool:
    path, folder, whole = write.path, write.folder, write.whole
    named = (glob_matches(glob, path, root, folder=folder, whole=whole, fold=fold) for glob in guard.paths)
    if guard.paths and not any(named):
        return False
    return not any(glob_matches(glob, path, root, folder=folder or whole, fold=fold) for glob in guard.exceptions)


def _adds_content(pattern: str, write: Write, subject: Subject) -> bool:
    """The old file is read only once the new text matches, since decoding it may take a slow import."""
    return adds(pattern, write.added, "") and adds(pattern, write.added, subject.text_removed_by(write))
