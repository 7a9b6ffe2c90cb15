"""Holds lessons against the rule files that sessions start with."""

from collections.abc import Sequence

from reflect.hosts.rule_files.dating import Dating
from reflect.hosts.rule_files.lines import plain_words
from reflect.hosts.rule_files.reading import RuleFile
from reflect.learn.coverage.matching import RuleIndex, Said
from reflect.model.coverage import Coverage, RuleLine
from reflect.model.note import Note


class Assessor:
    """Git is asked only about a line that says a lesson, or its opposite."""

    def __init__(self, files: Sequence[RuleFile], index: RuleIndex | None = None, dating: Dating | None = None) -> None:
        self._files = files
        self._index = index or RuleIndex(files)
        self._dating = dating or Dating(files)

    def assess(self, note: Note) -> Coverage:
        saying = self._index.saying(note.lesson)
        against = [] if saying else [said for said in self._index.contradicting(note.lesson) if self._wins(said, note)]
        words = plain_words(note.lesson)
        exported = [host for file in self._files if words in plain_words(file.exported) for host in _given_block(file)]
        said_again = note.proof_count > 0 and any(self._is_older(said, note) for said in saying)
        covered_by, contradicted_by = tuple(map(_line, saying)), tuple(map(_line, against))
        return Coverage(covered_by, contradicted_by, tuple(dict.fromkeys(exported)), said_again)

    def outdates(self, note: Note) -> list[Said]:
        """The rules whose opposite the person has said since they were written."""
        if self._index.saying(note.lesson):
            return []
        rivals = self._index.contradicting(note.lesson)
        return [said for said in rivals if _is_for_the_same(said, note) and not self._wins(said, note)]

    def _wins(self, said: Said, note: Note) -> bool:
        """What is for one project outranks what is for all. Between equals, the later word does."""
        if not _is_for_the_same(said, note):
            return not said.file.is_users
        return not self._is_older(said, note)

    def _is_older(self, said: Said, note: Note) -> bool:
        return (last := note.last_said) is not None and self._dating.written(said.file, said.rule) < last


def _is_for_the_same(said: Said, note: Note) -> bool:
    return said.file.is_users == (note.project is None)


def _line(said: Said) -> RuleLine:
    return RuleLine(said.file.shown, said.rule.line, tuple(said.file.given_to(said.rule.end_line)))


def _given_block(file: RuleFile) -> list[str]:
    """The hosts that surely load our block. Not every version of Claude Code falls back on `AGENTS.md`."""
    ours = [block.last_line for block in file.generated if block.name == "reflect"]
    if not ours:
        return []
    return [host for host in file.given_to(ours[0]) if host != "claude-code" or not file.is_claudes_fallback]
