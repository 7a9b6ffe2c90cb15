"""Cuts a session into exchanges: a turn of the person's, and all that the agent did until their next. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from reflect.learn.user_turns import UserTurn, extract
from reflect.model.dates import format_time
from reflect.model.note import digest
from reflect.model.turn import Turn
from reflect.state.turn_log import Part
from reflect.store.redaction.redact import hides_something


@dataclass(frozen=True)
class Exchange:
    """One section of an episode."""

    id: str
    """That of the person's turn, if there is one."""
    part: Part
    opening: Turn
    said: UserTurn | None
    """None for work that began with no typed words, as after a slash command or an approved plan."""
    work: Sequence[Turn]
    """The messages of the agent and its tools."""
    interrupted: bool = False
    is_last: bool = False
    confidential: bool = False
    """The person has typed something private or secret by now, which the agent's words may repeat."""

    @property
    def at(self) -> datetime | None:
        return self.opening.at

    @property
    def line(self) -> int:
        return self.opening.line


def exchanges_of(parts: Iterable[Part], own: Sequence[UserTurn] | None = None) -> list[Exchange]:
    """A session's exchanges. `own` are its turns without those that it only copies from another session."""
    wanted = {_place(said): said for said in own or ()}
    found: dict[str, Exchange] = {}
    confidential = False
    for part in parts:
        spoken = list(extract(part))
        is_copy = own is not None and bool(spoken) and _place(spoken[0]) not in wanted
        for exchange in _in_part(part, spoken):
            confidential |= hides_something(exchange.opening.text)
            if exchange.said and _place(exchange.said) in wanted:
                said = wanted[_place(exchange.said)]
                exchange = replace(exchange, id=said.id, said=said)
            elif earlier := found.get(exchange.id):  # A resumed transcript may carry the last exchange further.
                exchange = replace(earlier, work=max(earlier.work, exchange.work, key=len))
            elif is_copy or (exchange.said and own is not None):
                continue
            found[exchange.id] = replace(exchange, confidential=confidential)
    exchanges = list(found.values())
    return exchanges[:-1] + [replace(last, is_last=True) for last in exchanges[-1:]]


def _place(said: UserTurn) -> tuple[str, int, str]:
    return said.file, said.line, said.words


def _in_part(part: Part, spoken: Sequence[UserTurn]) -> Iterator[Exchange]:
    turns = part.turns
    starts = [place for place, turn in enumerate(turns) if turn.role == "user"]
    ends, remaining = [*starts, len(turns)], iter(spoken)
    first = next((turn for turn in turns[: ends[0]] if turn.role == "assistant" and turn.text), None)
    if first and not part.session.headless and (starts == [] or any(turn.calls for turn in turns[: ends[0]])):
        unprompted_id = digest(first.text, format_time(first.at) if first.at else "")
        yield Exchange(unprompted_id, part, replace(first, text=""), None, turns[: ends[0]])
    for start, end in zip(starts, ends[1:], strict=True):
        if turns[start].text.strip():  # A purge leaves an empty turn, and the answer to it goes too.
            said, interrupted = next(remaining), end < len(turns) and turns[end].interrupted
            yield Exchange(said.id, part, turns[start], said, turns[start + 1 : end], interrupted)
