"""Holds drafted guards against their replays: each is offered as it is, narrowed, or dropped."""

from collections.abc import Mapping, Sequence

from reflect.guard.checking import check_guard
from reflect.guard.draft.from_wording import COMMIT, PULL_REQUEST
from reflect.guard.replay.results import Replay
from reflect.model.guard import Guard

FIRES_A_SESSION = 2
"""What a project's drafts may come to together. More would teach the person to ignore them all."""
_FEWEST_SESSIONS = 10


def narrowings(guard: Guard) -> list[Guard]:
    """The same check at later and rarer moments: from every finish to a commit, and from there to a pull request."""
    if not guard.unless or guard.unless.text or not (guard.finish or guard.commands == COMMIT):
        return []
    if any(command.startswith(("git ", "gh ")) for command in guard.unless.ran):  # It asks for those very steps.
        return []
    later = [COMMIT, PULL_REQUEST] if guard.finish else [PULL_REQUEST]
    narrowed = (guard._replace(finish=False, commands=commands, exceptions=()) for commands in later)
    return [each for each in narrowed if not check_guard(each)]


def vet(drafts: Mapping[str, Sequence[Sequence[Replay]]]) -> dict[str, Guard]:
    """The guard to offer for each lesson that gets one.

    A lesson comes with its drafts, the best supported first, and each draft's replay is followed by its narrowings'.
    """
    standing = {lesson: [trial for draft in own for trial in _standing(draft)] for lesson, own in drafts.items()}
    sessions = max((trial.sessions for trials in standing.values() for trial in trials), default=0)
    while True:
        chosen = {lesson: trials[0] for lesson, trials in standing.items() if trials}
        firing = [lesson for lesson, trial in chosen.items() if trial.matches]
        if sum(_fires(chosen[lesson]) for lesson in firing) <= FIRES_A_SESSION * max(sessions, _FEWEST_SESSIONS):
            return {lesson: trial.guard for lesson, trial in chosen.items()}
        del standing[min(firing, key=lambda lesson: _worth(chosen[lesson]))][0]


def _standing(draft: Sequence[Replay]) -> list[Replay]:
    """A moment that never comes in this project is no narrower guard, but none."""
    whole, *narrowed = draft
    return [trial for trial in (whole, *(each for each in narrowed if each.applied)) if not trial.refutation]


def _fires(trial: Replay) -> int:
    """An agent that had not been told yet would have been told by the first one in its session."""
    since = trial.since_the_lesson(trial.matches)
    return len(since) + len({match.source["session"] for match in set(trial.matches).difference(since)})


def _worth(trial: Replay) -> float:
    """How much the person cares, for each time that it would fire."""
    said = {session for session, _ in trial.said_at}
    complained = {match.source["session"] for match in trial.matches if match.objection is not None}
    return (len(said) + 2 * len(complained)) / _fires(trial)
