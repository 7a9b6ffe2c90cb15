"""The review as its front doors use it: the queue with every kind of card, their replays, and the verdicts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from reflect.guard.replay.results import Replay
from reflect.learn import pipeline
from reflect.learn.coverage.kept import with_coverage
from reflect.learn.report import Report
from reflect.learn.review.card import Card
from reflect.learn.review.deciding import opposites_of, require_waiting
from reflect.learn.review.patch_cards import patch_cards
from reflect.learn.review.queue import Queue
from reflect.learn.review.replays import replay_cards
from reflect.learn.review.skill_cards import RETIRE_ID, retire_cards
from reflect.learn.review.verdict import Verdict, parse_verdict
from reflect.learn.skills.patches import PATCH_PREFIX
from reflect.model.note import Note
from reflect.reports.audit.rule_cards import RULE_PREFIX, rule_cards
from reflect.reports.stats.suggestion_cards import suggestion_cards
from reflect.reports.stats.suggestions import CARD_PREFIX
from reflect.workspace import Workspace

_MORE_KINDS: dict[str, Callable[[Workspace], Iterable[Card]]] = {
    RULE_PREFIX: rule_cards,
    CARD_PREFIX: suggestion_cards,
    PATCH_PREFIX: patch_cards,
    RETIRE_ID: retire_cards,
}
"""One function for each kind of card that is no note and no candidate, by how its ids start."""


@dataclass(frozen=True)
class Review:
    """For one reader. It keeps nothing between calls."""

    workspace: Workspace
    own_sessions: Callable[[str], bool] | None = None
    """For a server's caller who sees only some sessions, and so no card that rests on everybody's."""

    def queue(self) -> Queue:
        index = self.workspace.readable()
        if self.own_sessions:
            return Queue(index, is_own=self.own_sessions)
        more = {prefix: partial(cards, self.workspace) for prefix, cards in _MORE_KINDS.items()}
        return Queue(index, more, with_coverage=partial(with_coverage, self.workspace))

    def replays(self, cards: Sequence[Card]) -> dict[str, Replay]:
        """By card. They show everybody's calls."""
        return {} if self.own_sessions else replay_cards(self.workspace.index, cards)

    def opposites(self, verdict: Verdict) -> list[Note]:
        """What a verdict would contradict. It raises what `decide` would for a card that no longer waits."""
        verdict, queue = parse_verdict(verdict), self.queue()
        return opposites_of(queue, require_waiting(queue.by_id([verdict.id]).get(verdict.id), verdict), verdict)

    def decide(self, verdicts: Sequence[Verdict], run: pipeline.Run, whole: Workspace | None = None) -> Report:
        """One commit. `whole` is the workspace to write through, if this reader's hides anything."""
        return pipeline.review(whole or self.workspace, verdicts, self.queue, run)
