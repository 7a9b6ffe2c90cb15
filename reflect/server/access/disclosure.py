"""What a caller is told of commits, diffs and reports, which can each speak of many notes at once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reflect.index.visibility import Visibility
from reflect.learn.report import Report
from reflect.store.git import crypt, history
from reflect.store.git.history import Commit
from reflect.store.notes import notefile
from reflect.store.notes.layout import kind_of
from reflect.store.store import Applied
from reflect.text.decoding import searchable_text

_FILE_DIFF = re.compile(r"(?m)^(?=--- (?:a/.*|/dev/null)\n\+\+\+ (?:b/.*|/dev/null)$)")
_DIFF_PATH = re.compile(r"(?m)^(?:--- a|\+\+\+ b)/(.*)$")
_PRIVATE = re.compile(r"(?m)^\+\s*context:(?!\s*team\s*$)")


def note_paths(paths: Sequence[str]) -> tuple[str, ...]:
    """Without the ledger, whose lines are about everybody's notes."""
    return tuple(path for path in paths if kind_of(path) not in (None, "ledger"))


def visible_commits(
    root: Path, commits: Sequence[Commit], visibility: Visibility, signature: str | None
) -> Iterator[Commit]:
    """Those whose every note is visible now, and was before and after the commit. A body may name others, and goes."""
    hidden = visibility.hidden_paths({path for commit in commits for path in commit.paths})
    for commit in commits:
        paths = note_paths(commit.paths)
        own = commit.author == signature
        if hidden.isdisjoint(paths) and (_versions_are_visible(root, commit, paths, visibility) if paths else own):
            yield replace(commit, body="", paths=paths)


def _versions_are_visible(root: Path, commit: Commit, paths: Sequence[str], visibility: Visibility) -> bool:
    if any("\n" in path for path in paths):
        return False
    texts = []
    for path, data in history.before_and_after(root, commit.id, paths):
        parsed = notefile.parse_file(path, data)
        if data.startswith(crypt.MAGIC) or any(problem.severity == "error" for problem in parsed.problems):
            return False
        if not all(map(visibility.reader.may_read, parsed.notes)):
            return False
        texts.append(searchable_text(data))
    return not visibility.names_hidden("\n".join(texts))


def visible_applied(applied: Applied, visibility: Visibility, *, asked: bool = True) -> Applied:
    """A change without what is hidden. Unless the caller `asked` for each new file, it may hold others' words."""
    paths = note_paths(applied.paths)
    shown = set(paths) - visibility.hidden_paths(paths)
    parts = {found[1]: part for part in _FILE_DIFF.split(applied.diff) if (found := _DIFF_PATH.search(part))}
    shown -= {
        path for path, part in parts.items() if visibility.names_hidden(part) or (not asked and _PRIVATE.search(part))
    }
    diff = "".join(part for path, part in parts.items() if path in shown)
    return replace(applied, paths=tuple(sorted(shown)), diff=diff)


def visible_report(report: Report, visibility: Visibility, turns: Sequence[str] = ()) -> Report:
    """Learning tends the whole knowledge base, whoever set it off. `turns` are those that the caller judged."""
    applied = visible_applied(report.applied, visibility, asked=False)
    lists = {name: getattr(report, name) for name in ("updated", "superseded", "retired", "accepted", "rejected")}
    named = {name for ids in (*lists.values(), *report.written.values(), report.titles) for name in ids}
    seen = visibility.visible(named) | {*turns} | {Path(path).stem for path in applied.paths if applied.dry_run}
    shown = Report(report.files, report.sessions, report.turns, judged=report.judged, applied=applied)
    for name, ids in lists.items():
        setattr(shown, name, [each for each in ids if each in seen])
    shown.written.update({folder: [each for each in ids if each in seen] for folder, ids in report.written.items()})
    shown.titles = {name: title for name, title in report.titles.items() if name in seen}
    shown.repeats = [
        repeat
        for repeat in report.repeats
        if repeat["pattern"] in seen and not visibility.hidden(quote["id"] for quote in repeat["quotes"])
    ]
    shown.stages, shown.problems = report.stages, report.problems
    shown.notices = [notice for notice in report.notices if not visibility.names_hidden(notice)]
    return shown
