"""Applies path and content guards to what git has staged, or to a range of commits."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reflect.errors import InvalidInput
from reflect.guard.content import first_added_line
from reflect.guard.enforcing import Breach, Enforcer
from reflect.guard.match import Subject
from reflect.guard.paths import relative_to, resolve
from reflect.guard.shell.writes import Write
from reflect.model.call import ToolCall
from reflect.model.problem import Problem
from reflect.store import git
from reflect.store.notes import layout
from reflect.text.decoding import decode_any

_BATCH = 100
_SUBMODULE = "160000"


class _Changed(NamedTuple):
    path: str
    old_path: str
    old_blob: str | None
    new_blob: str | None


class _FileChange(Subject):
    """A name from git is a name: never a variable or a home folder, as it could be in a shell."""

    def __init__(self, root: str, path: str, added: str = "", removed: str = "") -> None:
        super().__init__(ToolCall("commit"), root, root)
        self._write = Write(f"{self.root}/{path}", added, removed)

    def stated_writes(self) -> list[Write]:
        return [self._write]


def check_changes(enforcer: Enforcer, revisions: str | None = None) -> list[Problem]:
    """An error for each change that a guard blocks, and a warning for each that one warns of."""
    if (top := git.checkout_of(Path(enforcer.project.root))) is None:
        raise InvalidInput(f"{enforcer.project.root} is not in a git repository")
    changed = [each for each in _changed(top, revisions) if not _is_note(enforcer, top, each.path)]
    reads_text = any(
        rule.guard.content and enforcer.applies(rule) for _, rules in enforcer.enforced() for rule in rules
    )
    problems: list[Problem] = []
    for start in range(0, len(changed), _BATCH):
        batch = changed[start : start + _BATCH]
        blobs = [blob for each in batch for blob in (each.old_blob, each.new_blob) if blob]
        texts = dict(zip(blobs, _texts(top, blobs), strict=True)) if reads_text else {}
        for each in batch:
            if each.old_path != each.path:
                problems += _check_file(enforcer, top, each.old_path, "", "")
            old, new = texts.get(each.old_blob or "", ""), texts.get(each.new_blob or "", "")
            problems += _check_file(enforcer, top, each.path, new, old)
    return problems


def _check_file(enforcer: Enforcer, top: Path, path: str, new: str, old: str) -> Iterator[Problem]:
    failures: list[str] = []
    for breach in enforcer.breaches(_FileChange(str(top), path, new, old), failures.append):
        guard = breach.rule.guard
        if breach.rule.action != "watch":
            line = first_added_line(guard.content, new, old) if guard.content else None
            yield Problem(path, line, _message(breach), "error" if breach.rule.action == "block" else "warning")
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
    # `git commit -a` and `git commit PATH` give their hooks a temporary index.
    index = os.environ.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": os.path.join(top, index)} if index else {}
    what = ["--cached"] if revisions is None else [_range(top, revisions)]
    listing = git.git(top, "diff", "--raw", "-z", "--no-abbrev", "--find-renames", "--no-color", *what, "--", env=env)
    fields, found = iter(git.split_names(listing)), []
    for record in fields:
        old_mode, new_mode, old, new, status = record.lstrip(":").split()
        old_path = next(fields)
        blobs = [b if b.strip("0") and mode != _SUBMODULE else None for b, mode in ((old, old_mode), (new, new_mode))]
        found.append(_Changed(next(fields) if status[0] in "RC" else old_path, old_path, *blobs))
    return found


def _range(top: Path, revisions: str) -> str:
    """What the second revision adds since it left the first, as a pull request shows it."""
    base, _, head = revisions.replace("...", "..").partition("..")
    commits = {name: name.isprintable() and git.resolve(top, name) for name in (base or "HEAD", head or "HEAD")}
    if unknown := [name for name, commit in commits.items() if not commit]:
        raise InvalidInput(f"git has no commit {unknown[0]!r} here", "In a shallow clone, fetch it first.")
    return f"{commits[base or 'HEAD']}...{commits[head or 'HEAD']}"


def _texts(top: Path, blobs: Sequence[str]) -> Iterator[str]:
    """Empty for a file that is not text."""
    output, place = git.git(top, "cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in blobs).encode()), 0
    for _ in blobs:
        start = output.index(b"\n", place) + 1
        size = output[place:start].split()[-1]
        if not size.isdigit():
            raise git.GitError(f"git cannot read the object {output[place:start].decode().strip()}")
        place = start + int(size) + 1
        text, _ = decode_any(output[start : place - 1])
        yield "" if "\0" in text else text
