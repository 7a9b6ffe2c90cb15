"""When each rule was written. It is followed back through git, across moves between files and light rewording."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from reflect.hosts.rule_files.lines import holds_whole, plain_words, uncommented
from reflect.hosts.rule_files.meaning import meaning_of
from reflect.hosts.rule_files.reading import RuleFile
from reflect.hosts.rule_files.rules import Rule, rules_in
from reflect.store import clock
from reflect.store.git import history
from reflect.store.git.repository import checkout_of
from reflect.store.git.runner import GitError
from reflect.text.decoding import searchable_text

_FORMER_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules")
_COMMITS = 300
_MOVE_TAKES = timedelta(hours=1)
"""A rule that is taken out of one file may reach the other a commit later."""
_SAME_WORDS = 0.7
_CHANGES_THE_SENSE = re.compile(r"never|not?|t|always|must|only|unless|except|before|after|if|when|without")
_STATEMENT_START = re.compile(r"\n\s*(?:\n|(?=[-*+|#] |\d+[.)] |```))")


class _Snapshot:
    """All rule files as a commit left them."""

    def __init__(self, at: datetime, texts: Sequence["_Text"]) -> None:
        self.at, self.texts = at, texts

    def holds(self, words: str) -> bool:
        return any(words in text.plain and holds_whole(text.written, words) for text in self.texts)


class _Text:
    """One version of one file."""

    def __init__(self, written: str) -> None:
        self.written = written
        self.plain = plain_words(written)

    @cached_property
    def rules(self) -> list[Rule]:
        return [statement for rule in rules_in(self.written) for statement in rule.statements()]

    @cached_property
    def pieces(self) -> set[str]:
        """Its paragraphs, items and lines."""
        return set(map(plain_words, {*_STATEMENT_START.split(self.written), *self.written.split("\n")}))


class Dating:
    """Dates the rules of these files. In doubt a date is too late, never too early."""

    def __init__(self, files: Sequence[RuleFile]) -> None:
        self._files = files
        self._snapshots: dict[Path, list[_Snapshot]] = {}
        self._removed: dict[tuple[int, int], list[tuple[str, set[str]]]] = {}

    def written(self, file: RuleFile, rule: Rule, says_the_same: Callable[[Rule], bool] | None = None) -> datetime:
        """`says_the_same` knows an earlier rule in quite other words. What git does not have is as old as its file."""
        snapshots = self._snapshots_for(file)
        held = self._held_by(as_written(file, rule), meaning_of(rule).governor, snapshots)
        if not held:
            return min(datetime.fromtimestamp(file.path.stat().st_mtime, UTC), clock.now())
        while says_the_same and held < len(snapshots):
            older = snapshots[held:]
            reworded = (each for text in older[0].texts if text not in snapshots[held - 1].texts for each in text.rules)
            earlier = next((each for each in reworded if _are_related(each, rule) and says_the_same(each)), None)
            if not (longer := earlier and self._held_by(earlier.words, meaning_of(earlier).governor, older)):
                break
            held += longer
        return snapshots[held - 1].at

    def _held_by(self, words: str, governor: str, snapshots: Sequence[_Snapshot]) -> int:
        """How many of the snapshots, from the newest on, have the rule under its heading or label."""
        return min(self._having(each, snapshots) for each in (words, governor or words))

    def _having(self, written: str, snapshots: Sequence[_Snapshot]) -> int:
        words, held = plain_words(written), 0
        code = [plain_words(span) for span in re.findall(r"`([^`]+)`", written)]
        for place, snapshot in enumerate(snapshots):
            if snapshot.holds(words):
                held = place + 1
            elif held and (earlier := self._reworded_from(words, code, snapshot, snapshots[place - 1])):
                words, held = earlier, place + 1
            elif not held or snapshots[held - 1].at - snapshot.at > _MOVE_TAKES:
                break
        return held

    def _reworded_from(self, words: str, code: Sequence[str], older: _Snapshot, newer: _Snapshot) -> str | None:
        """The piece that went at that commit and said the same: it has the same code, and the same "never" or "if"."""
        if (pair := (id(older), id(newer))) not in self._removed:
            pieces = {piece for text in older.texts if text not in newer.texts for piece in text.pieces}
            gone = pieces.difference(*(text.pieces for text in newer.texts))
            self._removed[pair] = [(piece, set(piece.split())) for piece in sorted(gone)]
        own = set(words.split())
        for piece, theirs in self._removed[pair]:
            is_near = len(own & theirs) >= _SAME_WORDS * len(own | theirs)
            names_the_same = all(span in piece for span in code) if code else own <= theirs
            if is_near and names_the_same and not any(map(_CHANGES_THE_SENSE.fullmatch, own ^ theirs)):
                return piece
        return None

    def _snapshots_for(self, file: RuleFile) -> list[_Snapshot]:
        """Newest first."""
        if not (checkout := checkout_of(file.path.parent)):
            return []
        if checkout not in self._snapshots:
            own = (each.path.relative_to(checkout) for each in self._files if each.path.is_relative_to(checkout))
            paths = sorted({*(path.as_posix() for path in own), *_FORMER_NAMES})
            self._snapshots[checkout] = list(_snapshots(checkout, paths))[::-1]
        return self._snapshots[checkout]


def as_written(file: RuleFile, rule: Rule) -> str:
    """Its own words as they stand in the file. Those of a table's row have their columns' names added."""
    return file.text.split("\n")[rule.line - 1].strip() if rule.kind == "row" else rule.words


def _are_related(one: Rule, other: Rule) -> bool:
    """A quick test, which spares most rules a closer look."""
    return not set(plain_words(one.words).split()).isdisjoint(plain_words(other.words).split())


def _snapshots(checkout: Path, paths: Sequence[str]) -> Iterator[_Snapshot]:
    texts: dict[str, _Text] = {}
    try:
        for at, changed in history.mainline_versions(checkout, paths, _COMMITS):
            texts |= {path: _Text(uncommented(searchable_text(data))) for path, data in changed.items()}
            yield _Snapshot(at, list(texts.values()))
    except GitError:  # As in a partial clone that is offline. The files' own dates remain.
        return
