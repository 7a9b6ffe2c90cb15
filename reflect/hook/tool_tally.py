"""Records what the guards did about one tool call or finish, once, however often the host reports it."""

import time
from collections.abc import Callable, Sequence
from itertools import takewhile

from reflect.errors import ReflectError
from reflect.guard.enforcing import Breach
from reflect.guard.messages import lesson
from reflect.hosts.dialects import HookEvent
from reflect.model.call import ToolCall
from reflect.state import activity
from reflect.state.database import state_database
from reflect.store.sha import text_hash
from reflect.text.strings import estimate_tokens, one_line

_SCHEMA = """
CREATE TABLE IF NOT EXISTS seen (key TEXT, id TEXT, tool TEXT, at REAL);
CREATE TABLE IF NOT EXISTS warnings (key TEXT PRIMARY KEY, text TEXT, at REAL)
"""
_WAIT_SECONDS = 0.15
_ECHO_SECONDS = 2
_LONGEST_PLAIN_WORD = 16
_BEFORE_A_SECRET = ("pass", "secret", "token", "key", "login", "auth")
_KEPT_SECONDS = 3600
# Gemini CLI sends no call ids, and never reports a call twice: the same call again is the agent trying again.
_NO_ECHOES = ("gemini",)


class Tally:
    """A record that cannot be written is reported, and never changes the answer."""

    def __init__(self, root: str, event: HookEvent, project: str, failed: Callable[[str], None]) -> None:
        self._root, self._event, self._project, self._failed = root, event, project, failed
        self._call = event.call or ToolCall("finish", event.reply)

    def count(self, **kinds: Sequence[Breach]) -> list[Breach]:
        """Returns the breaches not counted before."""
        fresh = [(kind, breach) for kind, breaches in kinds.items() for breach in breaches]
        try:
            fresh = self._unseen(fresh) if fresh else []
            if events := [self._as_event(kind, breach) for kind, breach in fresh]:
                activity.Activity(self._root, _WAIT_SECONDS).record(events)
        except (ReflectError, OSError) as error:
            self._failed(f"a guard's verdict was not counted: {error}")
        return [breach for _, breach in fresh]

    def keep_warning(self, text: str) -> None:
        """For a host that takes it only after the call, when the files and the branch are no longer as they were."""
        from reflect.store.redaction.redact import redact

        try:
            with state_database(self._root, "guarded-calls", _SCHEMA, _WAIT_SECONDS) as database:
                database.execute("DELETE FROM warnings WHERE at < ?", (time.time() - _KEPT_SECONDS,))
                database.execute("REPLACE INTO warnings VALUES (?, ?, ?)", (self._key(), redact(text), time.time()))
        except (ReflectError, OSError) as error:
            self._failed(f"a guard's warning was lost: {error}")

    def take_waiting_warning(self) -> str:
        """What `keep_warning` has kept for this call, once."""
        try:
            with state_database(self._root, "guarded-calls", _SCHEMA, _WAIT_SECONDS) as database:
                rows = database.execute("DELETE FROM warnings WHERE key = ? RETURNING text", (self._key(),)).fetchall()
        except (ReflectError, OSError) as error:
            self._failed(f"a guard's warning was lost: {error}")
            return ""
        return str(rows[0][0]) if rows else ""

    def _unseen(self, verdicts: list[tuple[str, Breach]]) -> list[tuple[str, Breach]]:
        call, now, fresh = self._call, time.time(), []
        with state_database(self._root, "guarded-calls", _SCHEMA, _WAIT_SECONDS) as database:
            # Writing first takes the lock, so two hooks that run at once cannot both find the call new.
            database.execute("DELETE FROM seen WHERE at < ?", (now - _KEPT_SECONDS,))
            for kind, breach in verdicts:
                key = self._key(kind, breach.rule.id)
                earlier = database.execute("SELECT id, tool, at FROM seen WHERE key = ?", (key,)).fetchall()
                if not any(self._is_echo(call_id, tool, now - at) for call_id, tool, at in earlier):
                    database.execute("INSERT INTO seen VALUES (?, ?, ?, ?)", (key, call.id, call.name, now))
                    fresh.append((kind, breach))
        return fresh

    def _is_echo(self, call_id: str | None, tool: str, age: float) -> bool:
        """A hook may be installed at two scopes, and Codex reports a patch in a shell call again under its own id."""
        if call_id and self._call.id and tool == self._call.name:
            return call_id == self._call.id
        return age < _ECHO_SECONDS and self._event.host not in _NO_ECHOES

    def _key(self, *more: str) -> str:
        parts = (self._event.session, *more, self._call.writes or self._call.command)
        return text_hash(repr(parts))[:24]

    def _as_event(self, kind: str, breach: Breach) -> activity.Event:
        tokens = 0 if kind == "watched" else estimate_tokens(lesson(breach))
        matched = _opening(breach.matched) if breach.rule.guard.commands else breach.matched
        where = (self._event.session, self._event.host, self._project)
        return activity.Event(kind, breach.rule.id, *where, tokens, detail=one_line(matched, 200))


def _opening(command: str) -> str:
    """A command's first plain words. Redacting all of it would take a tenth of the hook's time."""
    words = command.split()
    plain = takewhile(lambda word: word.isalpha() and word.islower() and len(word) < _LONGEST_PLAIN_WORD, words)
    kept = list(takewhile(lambda word: not any(sign in word for sign in _BEFORE_A_SECRET), plain))[:3]
    return " ".join(kept if kept == words else [*kept, "…"])
