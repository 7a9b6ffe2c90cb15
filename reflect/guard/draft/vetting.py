"""Holds a drafted guard against its replay: it is offered as it is, narrowed, or dropped."""

from collections.abc import Sequence

from reflect.guard.checking import check_guard
from reflect.guard.draft.from_wording import COMMIT, PULL_REQUEST
from reflect.guard.replay.results import Replay
from reflect.model.guard import Guard


def narrowings(guard: Guard) -> list[Guard]:
    """The same check at later and rarer moments: from every finish to a commit, and from there to a pull request."""
    if not guard.unless or guard.unless.text or not (guard.finish or guard.commands == COMMIT):
        return []
    later = [COMMIT, PULL_REQUEST] if guard.finish else [PULL_REQUEST]
    narrowed = (guard._replace(finish=False, commands=commands, exceptions=()) for commands in later)
    return [each for each in narrowed if not check_guard(each)]


def first_that_stands(trials: Sequence[Replay]) -> Guard | None:
    """Of one lesson's drafts, the best supported first."""
    return next((trial.guard for trial in trials if not trial.refutation), None)
