"""A past session as the hooks would have met it: its prompts, its calls and the ends of its turns, in order."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from reflect.model.call import SLASH_COMMAND, ToolCall
from reflect.model.turn import Turn
from reflect.state.turn_log import Part, TurnLog

_SUB_AGENT = "-agent-"


class Moment(NamedTuple):
    """One thing that a hook would have been told."""

    kind: Literal["prompt", "call", "finish"]
    part: Part
    turn: Turn
    call: ToolCall | None = None
    outcome: str | None = None


def logged_sessions(log: TurnLog, project: str | None = None, latest: int = 0) -> Iterator[list[Part]]:
    """Each session's parts, with those of its sub-agents: of one project or of all, and the `latest` or all."""
    families: dict[tuple[str, str], list[str]] = {}
    for host, session in log.sessions(project):
        families.setdefault((host, _main_session(session)), []).append(session)
    for (host, _), sessions in list(families.items())[-latest:]:
        yield [part for session in sessions for part in log.parts(host, session)]


def by_session(parts: Iterable[Part]) -> list[list[Part]]:
    """The same, for parts that were read from transcripts."""
    families: dict[tuple[str, str], list[Part]] = {}
    for part in parts:
        families.setdefault((part.session.host, _main_session(part.session.id)), []).append(part)
    return list(families.values())


def is_sub_agent(part: Part) -> bool:
    return _SUB_AGENT in part.session.id


def timeline(parts: Sequence[Part]) -> list[Moment]:
    """What a resumed session's file repeats is there once."""
    moments: list[Moment] = []
    seen = set[object]()
    for part in parts:
        own = [moment for moment in _moments(part) if identity_of(moment) not in seen]
        seen.update(map(identity_of, own))
        moments += own
    if len(parts) > 1 and all(moment.turn.at for moment in moments):
        moments.sort(key=lambda moment: moment.turn.at.timestamp() if moment.turn.at else 0)
    return moments


def identity_of(moment: Moment) -> object:
    """The same for a copy in a resumed or exported session."""
    turn = moment.turn
    return hash((moment.kind, turn.at or (moment.part.session.id, turn.line), turn.cwd, moment.call or turn.text))


def _main_session(session: str) -> str:
    return session.partition(_SUB_AGENT)[0]


def _moments(part: Part) -> Iterator[Moment]:
    outcomes = _outcomes(part.turns)
    last_words: Turn | None = None
    for place, turn in enumerate(part.turns):
        if turn.role == "user":
            if last_words and not turn.interrupted:
                yield Moment("finish", part, last_words)
            last_words = None
            yield Moment("prompt", part, turn)
        elif turn.calls:
            if last_words and is_typed_command(turn.calls[0]):
                yield Moment("finish", part, last_words)
            last_words = None
            yield from (Moment("call", part, turn, call, outcomes.get((place, call.id))) for call in turn.calls)
        elif turn.role == "assistant" and turn.text and not is_sub_agent(part):
            last_words = turn
    if last_words:
        yield Moment("finish", part, last_words)


def is_typed_command(call: ToolCall) -> bool:
    """The person's `/name` starts a turn, though it may come with no words. A model's call of that name has an id."""
    return call.name == SLASH_COMMAND and call.id is None


def _outcomes(turns: Sequence[Turn]) -> dict[tuple[int, str | None], str | None]:
    """Of each call, by its turn's place and its id. Some hosts give no ids."""
    outcomes: dict[tuple[int, str | None], str | None] = {}
    waiting: dict[str | None, int] = {}
    for place, turn in enumerate(turns):
        waiting.update((call.id, place) for call in turn.calls)
        if turn.role == "tool" and turn.call_id in waiting:
            outcomes[waiting.pop(turn.call_id), turn.call_id] = turn.outcome
    return outcomes
