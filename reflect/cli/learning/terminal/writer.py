"""Commits each decision in the background, in order, so that the next card need not wait for git."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, fields

from reflect.api import KnowledgeBase
from reflect.errors import ReflectError
from reflect.learn.report import Report
from reflect.learn.review.verdict import Verdict


@dataclass(frozen=True)
class Decision:
    """The verdicts of one keystroke, and what came of them."""

    verdicts: Sequence[Verdict]
    outcome: Report | ReflectError


class Writer:
    """In a dry run it writes nothing, and only keeps the verdicts."""

    def __init__(self, kb: KnowledgeBase, *, dry_run: bool) -> None:
        self._kb, self._dry_run = kb, dry_run
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._running: list[Future[Decision]] = []
        self._saved: list[tuple[Sequence[Verdict], Report]] = []

    def write(self, verdicts: Sequence[Verdict]) -> None:
        self._running.append(self._thread.submit(self._write, verdicts))

    def finished(self, *, wait: bool = False) -> list[Decision]:
        """Those that have ended since the last call."""
        ended = []
        while self._running and (wait or self._running[0].done()):
            ended.append(decision := self._running[0].result())
            del self._running[0]
            if isinstance(decision.outcome, Report):
                self._saved.append((decision.verdicts, decision.outcome))
        return ended

    def undo(self) -> Sequence[Verdict]:
        """Takes back the last decision that `finished` has given, whatever else has been committed since."""
        if not self._saved:
            raise ReflectError("nothing has been decided yet")
        verdicts, report = self._saved[-1]
        if not self._dry_run:
            if not report.applied.commit:
                raise ReflectError("that decision was not committed, so it cannot be undone here")
            self._kb.undo(report.applied.commit)
        del self._saved[-1]
        return verdicts

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for verdicts, _ in self._saved for verdict in verdicts]

    def report(self) -> Report:
        """Of all the decisions together, with the last one's commit."""
        if self._dry_run:
            return self._kb.review(self.verdicts, dry_run=True)
        total = Report()
        for _, report in self._saved:
            for name in (field.name for field in fields(Report) if isinstance(getattr(total, field.name), list)):
                getattr(total, name).extend(getattr(report, name))
            for folder, ids in report.written.items():
                total.written[folder] += ids
            total.titles |= report.titles
            total.judged += report.judged
            total.pending, total.proposals, total.applied = report.pending, report.proposals, report.applied
        return total

    def _write(self, verdicts: Sequence[Verdict]) -> Decision:
        try:
            return Decision(verdicts, Report() if self._dry_run else self._kb.review(verdicts))
        except ReflectError as error:
            return Decision(verdicts, error)
