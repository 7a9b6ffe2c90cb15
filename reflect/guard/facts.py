"""What a session has done so far: the files that it changed, the commands that it ran and the tools that it used."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from reflect.guard.checkouts import Checkouts
from reflect.guard.paths import matching, relative_to
from reflect.guard.shell.outline import Outline, outline, outline_of, satisfies
from reflect.guard.shell.writes import Write
from reflect.guard.subject import Subject
from reflect.store.projects.identity import Project, identify

NEVER = -1
"""The position of what has not happened."""
_UNNAMED = "*"
_DELEGATING = ("skill", "task", "agent", "slashcommand", "activate_skill")
_CHECK_NOTHING = frozenset({"cd", "echo", "head", "tail", "wc", "sleep", "printf", "true"})
SKILL_FILE = r"skills/([\w.:-]+)/SKILL\.md"


class Edit(NamedTuple):
    """A change to one file of a repository."""

    repository: str
    name: str
    """From the top of its checkout."""
    path: str


class Run(NamedTuple):
    """One command of a script."""

    repository: str
    outline: Outline
    decides: bool
    """If the call fails, this command has not passed. Of the others, nothing is known then."""


Step = Edit | Run


class Facts:
    """Every edit and run has a position, which counts up through the session."""

    def __init__(self, *, from_the_start: bool) -> None:
        self.from_the_start = from_the_start
        """If not, the session may have done more than is known."""
        self.sees_every_tool: Callable[[], bool] = lambda: True
        self.has_failed: Callable[[str], bool] = lambda call: False
        """Looks up a call whose outcome was not known when it was added."""
        self.position = 0
        self.turn_began = 0
        self.unseen_work = NEVER
        """When a sub-agent last worked whose calls are not known."""
        self.fired: dict[str, int] = {}
        """When each guard last fired at the end of a turn."""
        self.last_edits: dict[str, tuple[int, str]] = {}
        """For each repository, the position and the path of its latest edit."""
        self._edits: dict[str, dict[str, int]] = {}
        self._runs: dict[tuple[str, int], list[tuple[int, Outline, str | None]]] = {}
        self._used: set[str] = set()

    def add(self, steps: Iterable[Step], *, failed: bool = False, unconfirmed: str | None = None) -> None:
        """One call's steps. `unconfirmed` is its id, if `has_failed` may know more later."""
        for step in steps:
            self.position += 1
            if isinstance(step, Edit):
                self._edits.setdefault(step.repository, {})[step.name] = self.position
                self.last_edits[step.repository] = (self.position, step.path)
            elif not (failed and step.decides):
                run = (self.position, step.outline, unconfirmed if step.decides else None)
                self._runs.setdefault((step.repository, step.outline[0][0]), []).append(run)

    def add_unseen_work(self) -> None:
        self.position += 1
        self.unseen_work = self.position

    def add_used(self, names: Iterable[str]) -> None:
        self._used.update(names)

    def edited(self, repository: str, globs: Sequence[str], *, fold: bool = False) -> dict[str, int]:
        """The changed files that these globs name, or without globs all, each with its last edit's position."""
        edits = self._edits.get(repository, {})
        return {name: edits[name] for name in matching(globs, edits, fold=fold)} if globs else edits

    def passed(self, repository: str, commands: Sequence[str], since: int) -> bool:
        """Whether one of the commands has run since then, and is not known to have failed."""
        for wanted in map(outline_of, commands):
            for position, given, call in reversed(self._runs.get((repository, wanted[0][0]), ())):
                if position < since:
                    break
                if satisfies(given, wanted) and not (call and self.has_failed(call)):
                    return True
        return False

    def used(self, names: Sequence[str]) -> bool | None:
        """Whether it has used one of these. None if that cannot be told."""
        wanted = [name.lower().lstrip("/$@") for name in names]
        if any(_is_called(used, name) for used in self._used for name in wanted):
            return True
        known = self.from_the_start and _UNNAMED not in self._used and self.sees_every_tool()
        return False if known else None


def names_used(subject: Subject) -> list[str]:
    """The call's tool, and the skill or sub-agent that it starts. Codex takes up a skill by reading its file."""
    call = subject.call
    names = [call.name]
    if call.starts or call.name.lower() in _DELEGATING:
        names.append(call.starts or _UNNAMED)
    if call.command and "SKILL.md" in call.command:
        names += re.findall(SKILL_FILE, call.command)
    return [name.lower() for name in names]


def steps_of(subject: Subject, before: int | None = None) -> list[Step]:
    """What a call does, in order. With `before`, only what is certain to be done when that command of it starts."""
    commands = subject.script.commands if subject.call.command else []
    certain = range(len(commands)) if before is None else commands[before].needs
    ordered: list[tuple[float, Step]] = []
    for write in subject.writes:
        if before is None or write.after <= before:
            # A file that only takes a command's output, such as a log, does not undo the run that filled it.
            place = write.after - 0.5 if write.added and write.after else NEVER
            ordered += ((place, edit) for edit in _edits(subject, write))
    for number in certain:
        command = commands[number]
        if command.words[0] in _CHECK_NOTHING or {"--help", "--version"}.intersection(command.words):
            continue
        for checkout in _with_superprojects(subject.checkout_of_command(command)):
            run = Run(subject.checkouts.repository(checkout), outline(command.words), command.decides)
            ordered.append((number, run))
    return [step for _, step in sorted(ordered, key=lambda each: each[0])]


def checkouts_changed(facts: Facts, checkouts: Checkouts) -> list[Project]:
    """One checkout of each repository that the current turn has changed."""
    paths = [path for position, path in facts.last_edits.values() if position > facts.turn_began]
    return list(dict.fromkeys(checkouts.at(posixpath.dirname(path)) or checkouts.own for path in paths))


def _edits(subject: Subject, write: Write) -> list[Edit]:
    edits = []
    for checkout in _with_superprojects(subject.checkout_of_write(write)):
        name = relative_to(write.path, checkout.root) if checkout.root else None
        if name and not name.startswith(".git/"):
            edits.append(Edit(subject.checkouts.repository(checkout), name, write.path))
    return edits


def _with_superprojects(checkout: Project) -> list[Project]:
    return [checkout, *_with_superprojects(identify(checkout.superproject))] if checkout.superproject else [checkout]


def _is_called(used: str, name: str) -> bool:
    """`review` also names `plugin:review` and `mcp__review__start`."""
    if name in used:
        return name in (used, *re.split(r":|__", used)) or used.endswith((f":{name}", f"__{name}"))
    return "*" in name and fnmatchcase(used, name)
