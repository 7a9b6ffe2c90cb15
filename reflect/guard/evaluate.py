"""Whether a guard fires: the one evaluator of the hooks, `guard test`, `guard replay` and `check --staged`.

Where a fact is missing, the guard does not fire.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, NamedTuple

from reflect.guard.checkouts import Checkouts
from reflect.guard.content import finds
from reflect.guard.facts import NEVER, Edit, Facts, Step, steps_of
from reflect.guard.match import Hit, hits
from reflect.guard.paths import matching, relative_to
from reflect.guard.shell.outline import outline_of, satisfies
from reflect.guard.subject import Subject, scope_of
from reflect.model.call import ToolCall
from reflect.model.guard import Guard
from reflect.store.projects.identity import Project

State = Literal["fired", "kept", "unknown", "lapsed"]
_WORST_FIRST = ("fired", "unknown", "kept")


class Result(NamedTuple):
    """A call whose trigger and conditions hold. It was `kept` if `unless` lets it through.

    A finish has `lapsed` if the guard has already fired for what is missing, and does not do so again.
    """

    state: State
    matched: str
    """The simple command or the path; at a finish, the changed files."""
    because: str = ""
    """The branch and the files that made the conditions hold."""


class Session:
    """The facts of a call's session. Nothing is known here; others read them when a guard first asks."""

    @cached_property
    def facts(self) -> Facts:
        return Facts(from_the_start=False)


def evaluate(guard: Guard, subject: Subject, session: Session, project: str | None = None) -> Result | None:
    """For a guard of this project, or of all. Raises `PatternTimeout`, or `InvalidInput` for a bad pattern."""
    results = []
    for hit in hits(guard, subject, project):
        if not guard.has_conditions:
            return Result("fired", hit.text)
        if result := _Occasion(guard, hit, subject, session).result():
            results.append(result)
    return min(results, key=lambda result: _WORST_FIRST.index(result.state), default=None)


def evaluate_finish(
    guard: Guard, name: str, checkout: Project, checkouts: Checkouts, session: Session, project: str | None = None
) -> Result | None:
    """At the end of a turn that changed this checkout. The guard `name` never fires twice for the same edits.

    Unless it blocks, it also keeps quiet from one firing until it has been satisfied.
    """
    if not guard.finish or not (scope := scope_of(checkout, project)):
        return None
    subject = Subject(ToolCall("finish"), checkouts=checkouts)
    occasion = _Occasion(guard, Hit("", checkout, scope), subject, session)
    since = session.facts.fired.get(name, NEVER)
    fresh = [file for file, position in occasion.guarded_edits.items() if position > since]
    if not fresh or not (result := occasion.result()):
        return None
    state = result.state
    if state == "fired" and since != NEVER and guard.action != "block":
        state = "fired" if session.facts.passed(checkouts.repository(scope), guard.unless.ran, since + 1) else "lapsed"
    return Result(state, f"finishing after changing {_some(fresh)}")


def matches(guard: Guard, subject: Subject) -> str | None:
    """The simple command or the path that makes a guard fire, with nothing known of the session."""
    result = evaluate(guard, subject, Session())
    return result.matched if result and result.state == "fired" else None


class _Occasion:
    """One hit of a guard's trigger, to be held against its conditions."""

    def __init__(self, guard: Guard, hit: Hit, subject: Subject, session: Session) -> None:
        self._guard, self._hit, self._subject, self._session = guard, hit, subject, session
        self._fold = subject.checkouts.ignores_case(hit.checkout)
        self._repository = subject.checkouts.repository(hit.scope)

    def result(self) -> Result | None:
        """The cheap conditions come first: the others read the session's facts, or ask git."""
        guard, because = self._guard, []
        if guard.branches:
            branch = self._branch()
            if branch is None or not any(fnmatchcase(branch, glob) for glob in guard.branches):
                return None
            because.append(f"on the branch {branch}")
        if guard.text and not self._text_matches(guard.text):
            return None
        if guard.changed:
            if not (files := self._changed()):
                return None
            because.append(f"with {_some(files)} changed")
        return Result(self._state(), self._hit.text, ", ".join(because))

    @cached_property
    def guarded_edits(self) -> dict[str, int]:
        """The session's edits of `changed` files, or of any."""
        edits = self._session.facts.edited(self._repository, self._guard.changed, fold=self._fold)
        if self._guard.commands or not self._guard.exceptions:
            return edits
        excepted = set(self._matching(self._guard.exceptions, list(edits)))
        return {name: position for name, position in edits.items() if name not in excepted}

    def _state(self) -> State:
        unless, answers = self._guard.unless, []
        if unless.text:
            answers.append(self._text_matches(unless.text))
        if unless.used and True not in answers:
            answers.append(self._session.facts.used(unless.used))
        if unless.changed and True not in answers:
            answers.append(self._changed_too(unless.changed))
        if unless.ran and True not in answers:
            answers.append(self._ran(unless.ran))
        if True in answers:
            return "kept"
        return "unknown" if None in answers else "fired"

    def _branch(self) -> str | None:
        from reflect.guard.lookahead import branch_at

        if self._hit.command is None:
            return self._subject.checkouts.branch(self._hit.checkout)
        return branch_at(self._subject, self._hit.command)

    def _text_matches(self, pattern: str) -> bool | None:
        from reflect.guard.command_text import command_text

        assert self._hit.command is not None
        text, whole = command_text(self._subject, self._hit.command)
        if finds(pattern, text):
            return True
        return False if whole else None

    def _changed(self) -> list[str]:
        if self._committed is not None:
            return self._matching(self._guard.changed, self._committed)
        return [*self.guarded_edits, *self._matching(self._guard.changed, self._edited_by_this_call)]

    def _changed_too(self, globs: Sequence[str]) -> bool | None:
        facts = self._session.facts
        if facts.edited(self._repository, globs, fold=self._fold):
            return True
        if self._matching(globs, [*self._edited_by_this_call, *(self._committed or ())]):
            return True
        return False if facts.from_the_start and facts.unseen_work == NEVER else None

    def _ran(self, commands: Sequence[str]) -> bool | None:
        changed = self._guard.changed
        for step in reversed(self._earlier_steps):
            if isinstance(step, Edit):
                if not changed or self._matching(changed, [step.name]):
                    return False
            elif any(satisfies(step.outline, outline_of(command)) for command in commands):
                return True
        facts = self._session.facts
        last_edit = max(self.guarded_edits.values(), default=NEVER)
        if facts.passed(self._repository, commands, last_edit):
            return True
        saw_it_all = facts.from_the_start or last_edit != NEVER
        return False if saw_it_all and facts.unseen_work <= last_edit else None

    @cached_property
    def _earlier_steps(self) -> list[Step]:
        """What the same script does first."""
        steps = [] if self._hit.command is None else steps_of(self._subject, before=self._hit.command)
        return [step for step in steps if step.repository == self._repository]

    @property
    def _edited_by_this_call(self) -> list[str]:
        return [step.name for step in self._earlier_steps if isinstance(step, Edit)]

    @cached_property
    def _committed(self) -> list[str] | None:
        """The files of the commit. None if the command is no `git commit`."""
        if self._hit.command is None or "commit" not in self._subject.bare_text:
            return None
        from reflect.guard.lookahead import committed_at

        if (paths := committed_at(self._subject, self._hit.command)) is None:
            return None
        return sorted(filter(None, (relative_to(path, self._hit.scope.root) for path in paths)))

    def _matching(self, globs: Sequence[str], names: Sequence[str]) -> list[str]:
        return matching(globs, names, fold=self._fold)


def _some(files: Sequence[str]) -> str:
    names = list(dict.fromkeys(files))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
