"""The extract stage: each thing that the person said, with what the agent did around it. Pure."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from reflect.hosts.transcripts.cutting import GAP, cut
from reflect.learn.written_down import Addition, additions
from reflect.model.call import ToolCall
from reflect.model.dates import format_time
from reflect.model.note import digest
from reflect.model.turn import Turn
from reflect.state.turn_log import Part, calls_from_json, calls_to_json
from reflect.store.redaction.redact import hides_something
from reflect.text.strings import one_line, printable, shorten

_CONTEXT_CHARS = 300
_MESSAGE_CHARS = 1200
"""How much of each of the agent's messages goes into a turn's id. Ledgers store that, so this never changes."""
_CALLS = 8
_MAX_CHARS = 4000
RESENT_SECONDS = 600
_FENCED = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1[^\n]*$|\Z)")
_PASTED_LINE = re.compile(
    r"""\s*(?:at\s+\S+.*:\d+|File\s+".+",\s+line\s+\d+|Traceback\s|\[?\d{4}-\d\d-\d\d[T\s]\d\d:\d\d|\[?\d\d:\d\d:\d\d
    |\[?(?:INFO|WARN|WARNING|ERROR|DEBUG|FATAL|FAILED|PASSED)\b|npm\s(?:ERR|WARN)|[\w./-]+:\d+:|[$%❯]\s|@@\s|[│├└┌╭╰|]
    |[\])}]+[;,]?\s*$|(?:import|from|def|class|const|let|var|func|fn|return)\s.*[;:{)'"]\s*$|.*[;{}]\s*$|</?\w+[^>]*>)
    |(?:\ {4}|\t)(?![\s]*(?:[-*]|\d+\.)\s)""",
    re.VERBOSE,
)
_PASTED_RUN = 3
DROPPED = "[…]"


@dataclass(frozen=True)
class UserTurn:
    """One human turn, with as much of its surroundings as ranking and judging need."""

    id: str
    """The same wherever this turn is read again. The ledger knows the turn by it."""
    text: str
    host: str
    session: str
    file: str
    line: int
    at: datetime | None
    project: str | None
    root: str | None
    cwd: str | None
    branch: str | None
    previous: str
    """The end of the agent's last words before it."""
    next: str
    """The start of the agent's answer."""
    before: tuple[ToolCall, ...]
    """The agent's last calls before it, oldest first."""
    after: tuple[ToolCall, ...]
    interrupted: bool
    refusal: bool
    """Typed while refusing a tool call."""
    opening: bool
    """The first message of its transcript."""
    doubtful: bool
    """From a headless session that the person did not name: a script or another agent may have written it."""
    history: str
    """A hash of the whole conversation up to and with it."""
    prose: int
    """How much the agent had written by then. No model writes a long answer twice, so that much history is a copy."""
    guessed_time: bool = False
    """`at` is not the turn's own recorded time."""
    resends: str | None = None
    """The id of the turn that this is a second try of. Sending a prompt again is not having to say it again."""
    noted: tuple[Addition, ...] = ()
    """What the agent then added to a rule file or to its memory."""

    @property
    def words(self) -> str:
        """A hash of the text, whatever its case and spacing."""
        return digest(" ".join(self.text.casefold().split()))

    @property
    def order(self) -> tuple[float, str, int]:
        """A sort key: as spoken."""
        return self.at.timestamp() if self.at else 0.0, self.session, self.line

    @property
    def source(self) -> dict[str, Any]:
        """The `source` field of a note that is made from it."""
        source = {"host": self.host, "session": self.session, "line": self.line, "branch": self.branch}
        source["time"] = "guessed" if self.guessed_time else None
        return {name: value for name, value in source.items() if value is not None}

    def repeats_record(self, other: "UserTurn") -> bool:
        """Whether this is the other turn again in a resumed or exported transcript, not the person saying it again."""
        if self.words != other.words or (self.cwd and other.cwd and self.cwd != other.cwd):
            return False
        if self.at and other.at and abs((self.at - other.at).total_seconds()) < 1:
            return self.previous[-80:] == other.previous[-80:] or not (self.previous and other.previous)
        return self.history == other.history and (not (self.at and other.at) or self.prose >= _CONTEXT_CHARS)

    def is_same_turn(self, other: "UserTurn") -> bool:
        """Whether the other is this very turn, from an earlier reading of the same transcript."""
        if (self.session, self.file, self.words) != (other.session, other.file, other.words):
            return False
        return self.id == other.id or self.line == other.line

    def is_resent(self, earlier: "UserTurn") -> bool:
        """Whether this is the earlier prompt again, perhaps with more to it, after a try that came to nothing."""
        if self.at and earlier.at and not 0 <= (self.at - earlier.at).total_seconds() <= RESENT_SECONDS:
            return False
        if self.session != earlier.session:
            timed = bool(self.at and earlier.at)
            return timed and self.opening and self.words == earlier.words and not earlier.after
        again = one_line(self.text).casefold().startswith(one_line(earlier.text).casefold().rstrip(".!?"))
        return again and (self.interrupted or not self.before)

    def to_json(self) -> dict[str, Any]:
        calls = {"before": calls_to_json(self.before), "after": calls_to_json(self.after)}
        noted = [vars(addition) for addition in self.noted]
        return {**vars(self), **calls, "noted": noted, "at": self.at and self.at.isoformat()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "UserTurn":
        calls = {name: calls_from_json(stored[name]) for name in ("before", "after")}
        noted = tuple(Addition(**addition) for addition in stored.get("noted", ()))
        return cls(**{**stored, **calls, "noted": noted, "at": stored["at"] and datetime.fromisoformat(stored["at"])})


def extract(part: Part) -> Iterator[UserTurn]:
    """The person's turns in one file's part of a session.

    From the first that held a secret or a private passage on, they come without what the agent then said and did.
    """
    confidential = False
    for turn in _with_surroundings(part):
        kept = replace(turn, previous="", before=()) if confidential else turn
        confidential = confidential or hides_something(turn.text)
        yield replace(kept, next="", after=(), noted=()) if confidential else kept


def _with_surroundings(part: Part) -> Iterator[UserTurn]:
    turns, history, prose = part.turns, hashlib.sha256(), 0
    last: UserTurn | None = None
    spoken = [place for place, turn in enumerate(turns) if turn.role == "user" and turn.text.strip()]
    for earlier, place, later in zip([-1, *spoken], spoken, [*spoken[1:], len(turns)], strict=False):
        turn, leading, following = turns[place], turns[earlier + 1 : place], turns[place + 1 : later]
        text, previous = shorten(printable(turn.text).strip(), _MAX_CHARS), _prose(leading)
        history.update("".join(f"{previous}\0{text}\0".split()).encode("utf-8", "replace"))
        prose += len(previous)
        cwd, last_words = turn.cwd or part.session.cwd, _prose(leading[::-1], first=True)[-_CONTEXT_CHARS:]
        moment = f"{format_time(turn.at)} {last_words[-80:]}" if turn.at else history.hexdigest()
        carried_out = _carried_out(following)
        said = UserTurn(
            id=digest(text, moment, cwd or ""),
            text=text,
            host=part.session.host,
            session=part.session.id,
            file=part.file,
            line=turn.line,
            at=turn.at,
            project=part.project and part.project.name,
            root=part.project and part.project.root,
            cwd=cwd,
            branch=turn.branch,
            previous=last_words,
            next=_prose(following, first=True)[:_CONTEXT_CHARS],
            before=tuple(call for other in leading for call in other.calls if _acts(call))[-_CALLS:],
            after=carried_out[:_CALLS],
            interrupted=turn.interrupted,
            refusal=turn.refusal,
            opening=place == 0,
            doubtful=part.session.headless and part.swept,
            history=history.hexdigest()[:16],
            prose=prose,
            guessed_time=turn.guessed_time,
            noted=additions(carried_out),
        )
        last = replace(said, resends=last.resends or last.id) if last and said.is_resent(last) else said
        yield last


def _prose(turns: Sequence[Turn], *, first: bool = False) -> str:
    texts = [turn.text.strip() for turn in turns if turn.role == "assistant" and turn.text.strip()]
    return "\n".join(map(_both_ends, texts[:1] if first else texts))


def _both_ends(message: str) -> str:
    is_cut = GAP in message and len(message) <= _MESSAGE_CHARS + len(GAP)
    return message if is_cut else cut(message, _MESSAGE_CHARS)


def _acts(call: ToolCall) -> bool:
    return bool(call.command or call.writes)


def _carried_out(turns: Sequence[Turn]) -> tuple[ToolCall, ...]:
    stopped = {turn.call_id for turn in turns if turn.call_id and turn.outcome in ("refused", "blocked")}
    return tuple(call for turn in turns for call in turn.calls if _acts(call) and call.id not in stopped)


def typed_words(text: str, limit: int) -> str:
    """What the person wrote themselves: without pasted logs and code, and with its start and end if it is long."""
    text = _FENCED.sub(lambda block: block[0] if len(block[0]) < 120 else DROPPED, text)
    lines, pasted = list[str](), list[str]()
    for line in [*text.split("\n"), "end"]:  # The extra line closes a pasted run at the very end.
        if (line.strip() and _PASTED_LINE.match(line[:300])) or (pasted and not line.strip()):
            pasted.append(line)
            continue
        lines += [DROPPED] if sum(bool(each.strip()) for each in pasted) >= _PASTED_RUN else pasted
        lines.append(line)
        pasted = []
    kept = re.sub(r"\n\s*\n(\s*\n)+", "\n\n", "\n".join(lines[:-1])).strip()
    if len(kept) <= limit:
        return kept
    # The point of a long message tends to come last.
    ending = kept[-(limit // 3) :]
    if start := re.search(r"[.!?。]\s+|\n+", ending[:-20]) or re.search(" ", ending):
        ending = ending[start.end() :]
    return f"{shorten(kept, limit - len(ending) - 1)} {ending}"
