"""Cuts sessions into runs: a request, what the agent then did that passed, and what the person said meanwhile. Pure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from reflect.guard.replay.timeline import Moment, is_typed_command, timeline
from reflect.learn.skills.actions import Action, actions_of
from reflect.learn.user_turns import UserTurn
from reflect.model.call import skills_called
from reflect.state.turn_log import Part

_MOST_REPLIES = 4
_LONGEST_GO_AHEAD = 80
_LONGEST_ANSWER = 30
_GO_AHEAD = re.compile(
    r"(?i)\W*(?:y(?:es|ep|eah)?|ok(?:ay)?|sure|go (?:ahead|on|for it)|proceed|continue|do it|lgtm|looks good|approved?"
    r"|confirm(?:ed)?|please do|ship it)\b"
)
_PUSHBACK = re.compile(
    r"(?i)\W*(?:no(?:pe)?\b[,.! ]|don['’]?t\b|do not\b|never\b|wait\b|stop\b|hold on|that['’]?s (?:not|wrong)|wrong\b"
    r"|you (?:forgot|missed|skipped|didn['’]?t|did not|should|need to|have to|must)|why did(?:n['’]?t)? you|next time"
    r"|nein\b|non,|não\b|不是|不要|不對|不对|違う)"
)
DID_IT_THEMSELVES = re.compile(r"(?i)\b(merged|published|deployed|pushed)\b")


@dataclass
class Run:
    """One time that the person asked for something."""

    session: str
    at: datetime | None
    request: UserTurn | None
    """None for a slash command that had no arguments."""
    via: str | None = None
    """The skill or slash command by which the person asked."""
    replies: list[UserTurn] = field(default_factory=list)
    """Go-aheads and corrections along the way."""
    following: UserTurn | None = None
    """The next request of its session."""
    calls: list[tuple[Moment, UserTurn | None]] = field(default_factory=list)

    @property
    def turns(self) -> list[UserTurn]:
        """All that the person said in it."""
        return [*filter(None, [self.request]), *self.replies]

    @cached_property
    def done(self) -> list[tuple[Action, UserTurn | None]]:
        """What passed, in order, each with the person's last words before it. Some hosts record no outcomes."""
        return [(action, said) for action, said, outcome in self._tried if outcome in ("ok", None)]

    @cached_property
    def refused(self) -> list[Action]:
        return [action for action, _, outcome in self._tried if outcome == "refused"]

    @cached_property
    def keys(self) -> list[str]:
        """Of what passed, each once."""
        return list(dict.fromkeys(action.key for action, _ in self.done))

    @cached_property
    def skills(self) -> set[str]:
        """The skills and slash commands that the person or the agent started, without their plugins' names."""
        started = [self.via or "", *(key.removeprefix("skill ") for key in self.keys if key.startswith("skill "))]
        return {name.rpartition(":")[2].lower() for name in started if name}

    @cached_property
    def _tried(self) -> list[tuple[Action, UserTurn | None, str | None]]:
        tried = []
        for moment, said in self.calls:
            assert moment.call
            cwd = moment.turn.cwd or moment.part.session.cwd
            root = moment.part.project.root if moment.part.project else cwd
            tried += [(action, said, moment.outcome) for action in actions_of(moment.call, cwd, root)]
        return tried


def runs_of(parts: Sequence[Part], said: Mapping[tuple[str, int], UserTurn]) -> list[Run]:
    """One session's. `said` has the person's turns by file and line."""
    moments = timeline(parts)
    slash = {_place(moment): moment.call.starts for moment in moments if _is_slash_command(moment) and moment.call}
    runs: list[Run] = []
    last: UserTurn | None = None
    for moment in moments:
        if moment.kind == "prompt":
            last = said.get(_place(moment))
            via = slash.pop(_place(moment), None) or next(iter(skills_called(moment.turn.text)), None)
            if last and runs and not via and _is_reply(last, runs[-1]):
                runs[-1].replies.append(last)
                continue
            if runs:
                runs[-1].following = last
            runs.append(Run(moment.part.session.id, moment.turn.at, last, via))
        elif _is_slash_command(moment):
            if _place(moment) in slash:
                runs.append(Run(moment.part.session.id, moment.turn.at, None, slash[_place(moment)]))
                last = None
        elif moment.call and runs:
            runs[-1].calls.append((moment, last))
    return [run for run in runs if run.request or run.via]


def is_go_ahead(turn: UserTurn) -> bool:
    """A yes, or in any language a few words in answer to a question."""
    if DID_IT_THEMSELVES.search(turn.text):
        return False
    if turn.previous.rstrip(" *_").endswith(("?", "？")) and len(turn.text.encode()) <= _LONGEST_ANSWER:
        return True
    return len(turn.text) <= _LONGEST_GO_AHEAD and bool(_GO_AHEAD.match(turn.text))


def is_pushback(turn: UserTurn) -> bool:
    """Whether it opens by saying that the agent has done something wrong."""
    return turn.refusal or bool(_PUSHBACK.match(turn.text))


def _is_reply(turn: UserTurn, run: Run) -> bool:
    if len(run.replies) >= _MOST_REPLIES:
        return False
    return turn.interrupted or is_pushback(turn) or is_go_ahead(turn)


def _is_slash_command(moment: Moment) -> bool:
    return moment.call is not None and is_typed_command(moment.call)


def _place(moment: Moment) -> tuple[str, int]:
    return moment.part.file, moment.turn.line
