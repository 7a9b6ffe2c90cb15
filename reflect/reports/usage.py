"""The tokens that agents used, beside those that `reflect` put in front of them and spent itself."""

import contextlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from reflect.errors import InvalidInput
from reflect.hosts.transcripts import stamp
from reflect.learn.intake import swept
from reflect.model.turn import Usage
from reflect.state.activity import Activity
from reflect.state.opt_outs import opted_out
from reflect.state.turn_log import TurnLog, open_turn_log

GROUPS = ("day", "project", "host", "model")
COLUMNS = ("calls", "input", "cached", "output", "injected", "spent")


class _Use(NamedTuple):
    at: datetime | None
    project: str | None
    host: str | None
    model: str | None
    tokens: dict[str, int]

    @property
    def day(self) -> str | None:
        return f"{self.at.astimezone():%Y-%m-%d}" if self.at else None


def usage(
    root: str, by: Sequence[str], *, projects: Sequence[str] | None, since: datetime | None, until: datetime | None
) -> dict[str, Any]:
    """A row of `COLUMNS` for each group, their total, and how many transcripts are still unread."""
    if unknown := [name for name in by if name not in GROUPS]:
        raise InvalidInput(f"usage cannot be grouped by {unknown[0]!r}", f"Use any of {', '.join(GROUPS)}.")
    with open_turn_log(root) as log:
        uses, unread = [*_model_calls(log), *_our_own(root)], _unread(log)
    groups: dict[tuple[str | None, ...], Counter[str]] = defaultdict(Counter)
    for use in uses:
        in_time = (not since or (use.at and use.at >= since)) and (not until or (use.at and use.at <= until))
        if in_time and (projects is None or use.project in projects):
            groups[tuple(getattr(use, name) for name in by)].update(use.tokens)
    rows = [
        {**dict(zip(by, key, strict=True)), **{name: groups[key][name] for name in COLUMNS}}
        for key in sorted(groups, key=lambda key: [(part is None, part or "") for part in key])
    ]
    total = {name: sum(tokens[name] for tokens in groups.values()) for name in COLUMNS}
    return {"by": list(by), "rows": rows, "total": total, "unread": unread}


def _model_calls(log: TurnLog) -> Iterator[_Use]:
    """A resumed or exported transcript repeats calls with their time and their counts, and a fork with their id.

    Each is counted once.
    """
    query = """SELECT p.key, p.host, p.session, json_extract(p.project, '$[0]'), t.at, t.usage, t.call_id
               FROM parts p JOIN turns t ON t.part = p.key WHERE t.usage NOT NULL ORDER BY p.key, t.rowid"""
    counted: Counter[object] = Counter()
    in_part: Counter[object] = Counter()
    seen: set[str] = set()
    for part, host, session, project, at, stored, call_id in log.database.execute(query):
        if call_id in seen:
            continue
        if call_id:
            seen.add(call_id)
        call = (at or session, stored)
        in_part[part, call] += 1
        if in_part[part, call] > counted[call]:
            counted[call] += 1
            spent = Usage(*json.loads(stored))
            tokens = {"calls": 1, "input": spent.input, "cached": spent.cached, "output": spent.output}
            yield _Use(datetime.fromtimestamp(at, UTC) if at else None, project, host, spent.model, tokens)


def _our_own(root: str) -> Iterator[_Use]:
    for event in Activity(root).events(("shown", "warned", "blocked", "spent")):
        tokens = {"spent" if event.kind == "spent" else "injected": event.tokens}
        yield _Use(event.at, event.project or None, event.host or None, None, tokens)


def _unread(log: TurnLog) -> int:
    """How many of the hosts' transcripts hold something that the log lacks."""
    known, unread = log.files(), 0
    for path in {transcript.path for transcript in swept(log, None)}:
        with contextlib.suppress(InvalidInput):  # It has just been deleted.
            state = known.get(str(path))
            unread += not state or state.stamp != stamp(path) or not all(map(opted_out, state.folders))
    return unread
