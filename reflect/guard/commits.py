"""Applies the guards on files and on commits to what git has staged, or to a range of commits."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from reflect.errors import InvalidInput
from reflect.guard.checkouts import Checkouts, Uncommitted
from reflect.guard.content import first_added_line
from reflect.guard.enforcing import Breach, Enforcer
from reflect.guard.evaluate import Result, Session, evaluate
from reflect.guard.paths import relative_to, resolve
from reflect.guard.rules import Rule
from reflect.guard.shell.writes import Write
from reflect.guard.subject import Subject
from reflect.model.call import ToolCall
from reflect.model.problem import Problem
from reflect.store.git import repository, trees
from reflect.store.git.blobs import SUBMODULE, Blob, read_blobs
from reflect.store.notes import layout
from reflect.store.projects.identity import Project
from reflect.text.decoding import decode_any

_BATCH = 100
_SEVERITY: dict[str, Literal["error", "warning"]] = {"block": "error", "warn": "warning"}


class _Changed(NamedTuple):
    path: str
    old_path: str
    old_blob: str | None
    new_blob: str | None


class _Commit(Checkouts):
    """A checkout in which these files are staged."""

    def __init__(self, own: Project, files: Sequence[_Changed]) -> None:
        super().__init__(own)
        self._staged = {f"{self.own.root}/{file.path}" for file in files if file.new_blob}

    def uncommitted(self, checkout: Project) -> Uncommitted:
        return Uncommitted(set(self._staged), set(), set())


class _FileChange(Subject):
    """A name from git is a name: never a variable or a home folder, as it could be in a shell."""

    def __init__(self, checkouts: Checkouts, path: str, added: str = "", removed: str = "") -> None:
        super().__init__(ToolCall("commit"), checkouts=checkouts)
        self._write = Write(f"{self.root}/{path}", added, removed)

    def stated_writes(self) -> list[Write]:
        return [self._write]


def check_changes(enforcer: Enforcer, revisions: str | None = None) -> list[Problem]:
    """An error for each change that a guard blocks, and a warning for each that one warns of."""
    if (top := repository.checkout_of(Path(enforcer.project.root))) is None:
        raise InvalidInput(f"{enforcer.project.root} is not in a git repository")
    changed = [each for each in _changed(top, revisions) if not _is_note(enforcer, top, each.path)]
    reads_text = any(
        rule.guard.content and enforcer.applies(rule) for _, rules in enforcer.enforced() for rule in rules
    )
    # The commits of a range were made on some other branch than the one that CI has checked out.
    branch = enforcer.project.branch if revisions is None else None
    commit = _Commit(enforcer.project._replace(root=str(top), branch=branch), changed)
    problems = _check_commit(enforcer, commit) if changed else []
    for start in range(0, len(changed), _BATCH):
        batch = changed[start : start + _BATCH]
        blobs = [blob for each in batch for blob in (each.old_blob, each.new_blob) if blob]
        texts = dict(zip(blobs, _texts(top, blobs), strict=True)) if reads_text else {}
        for each in batch:
            if each.old_path != each.path:
                problems += _check_file(enforcer, commit, each.old_path, "", "")
            old, new = texts.get(each.old_blob or "", ""), texts.get(each.new_blob or "", "")
            problems += _check_file(enforcer, commit, each.path, new, old)
    return problems


def _check_commit(enforcer: Enforcer, commit: _Commit) -> list[Problem]:
    """Only by its files and its branch. A bare guard on `git commit` is for agents, and this may be the person."""
    subject, failures = Subject(ToolCall("commit", "git commit"), checkouts=commit), list[str]()

    def result(rule: Rule, project: str | None) -> Result | None:
        applies = rule.guard.commands and (rule.guard.changed or rule.guard.branches) and rule.action != "watch"
        return evaluate(rule.guard, subject, Session(), project) if applies else None

    problems = [
        Problem(".", None, f"a commit {breach.because}: {_message(breach)}", _SEVERITY[breach.rule.action])
        for breach in enforcer.breaches_by(result, failures.append)
    ]
    return problems + [Problem(".", None, f"not checked by {failure}", "warning") for failure in failures]


def _check_file(enforcer: Enforcer, commit: _Commit, path: str, new: str, old: str) -> Iterator[Problem]:
    failures: list[str] = []
    for breach in enforcer.breaches(_FileChange(commit, path, new, old), Session(), failures.append):
        guard = breach.rule.guard
        if breach.rule.action != "watch":
            line = first_added_line(guard.content, new, old) if guard.content else None
            yield Problem(path, line, _message(breach), _SEVERITY[breach.rule.action])
    yield from (Problem(path, None, f"not checked by {failure}", "warning") for failure in failures)


def _message(breach: Breach) -> str:
    rule = breach.rule
    named = f"{rule.title} ({rule.id})"
    return f"{named}; instead: {rule.guard.instead}" if rule.guard.instead else named


def _is_note(enforcer: Enforcer, top: Path, path: str) -> bool:
    """A lesson quotes what it forbids, and has to be committed all the same."""
    inside = (relative_to(f"{resolve(str(top), None)}/{path}", resolve(mount.root, None)) for mount in enforcer.mounts)
    return any(rest and layout.kind_of(rest) not in (None, "memory") for rest in inside)


def _changed(top: Path, revisions: str | None) -> list[_Changed]:
    if revisions is None:
        files = trees.about_to_be_committed(top)
    else:
        files = trees.changed_since_fork(top, *_range(top, revisions))
    return [_Changed(file.path, file.old_path, _blob_id(*file.before), _blob_id(file.after)) for file in files]


def _blob_id(blob: Blob | None = None) -> str | None:
    return blob.id if blob and blob.mode != SUBMODULE else None


def _range(top: Path, revisions: str) -> list[str]:
    """The two commits of `BASE..HEAD`."""
    base, _, head = revisions.replace("...", "..").partition("..")
    commits = {name: name.isprintable() and repository.resolve(top, name) for name in (base or "HEAD", head or "HEAD")}
    if unknown := [name for name, commit in commits.items() if not commit]:
        raise InvalidInput(f"git has no commit {unknown[0]!r} here", "In a shallow clone, fetch it first.")
    return [str(commits[name or "HEAD"]) for name in (base, head)]


def _texts(top: Path, blobs: Sequence[str]) -> Iterator[str]:
    """Empty for a file that is not text."""
    for data in read_blobs(top, blobs):
        text, _ = decode_any(data)
        yield "" if "\0" in text else text
