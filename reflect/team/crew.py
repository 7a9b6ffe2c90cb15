"""A mail-board between agents. Each clone appends to a file of its own, which is not indexed as notes."""

import json
import subprocess
from dataclasses import dataclass

from reflect.errors import InvalidInput
from reflect.model.dates import format_time
from reflect.model.note import digest
from reflect.store.redaction.redact import redact
from reflect.store.store import Applied
from reflect.team import board
from reflect.team.board import Line
from reflect.text.strings import printable
from reflect.workspace import Workspace

_MAX_CHARS = 20_000
NUDGE = "reflect: you have mail. Read it with: reflect crew inbox"
"""Fixed, so that nothing a sender writes can ever reach a terminal."""


@dataclass(frozen=True)
class Sent:
    """A message as it was written."""

    message: Line
    """Its `id`, `at`, `from`, `to` and `text`."""
    applied: Applied


def send(workspace: Workspace, agent: str | None, to: str, text: str, *, dry_run: bool) -> Sent:
    """Appends a redacted message to this clone's file."""
    sender, to = board.agent_name(workspace, agent), board.checked_name(to)
    if not (text := redact(printable(text).strip())):
        raise InvalidInput("the message is empty")
    if len(text) > _MAX_CHARS:
        raise InvalidInput(f"a message may have {_MAX_CHARS:,} characters", "Put the rest in a file, and name that.")
    subject = f"Crew: {sender} to {to}"
    with workspace.transaction(subject, by="agent", origin="background", dry_run=dry_run, use_index=False) as change:
        path = f"crew/{workspace.store.writer}.jsonl"
        message_id = f"msg-{digest(path, str(len(change.read(path) or b'')), change.at.isoformat(), text, length=10)}"
        message = {"id": message_id, "at": format_time(change.at), "from": sender, "to": to, "text": text}
        change.append(path, json.dumps(message, ensure_ascii=False))
    return Sent(message, change.applied)


def inbox(workspace: Workspace, agent: str | None, *, mark: bool) -> list[Line]:
    """The reader's unread messages, oldest first. With `mark`, they count as read from now on."""
    workspace.store.require_folder()
    root, reader = str(workspace.root), board.agent_name(workspace, agent)
    found = board.unread(root, reader, board.mail_for(root, reader))
    if mark:
        board.mark_read(root, reader, found)
    return found


def history(workspace: Workspace, agent: str | None, limit: int) -> list[Line]:
    """The last messages, oldest first: all of them, or those that one agent sent or got."""
    workspace.store.require_folder()
    found = sorted(board.lines(str(workspace.root), "crew"), key=lambda line: str(line.get("at")))
    if agent:
        name = board.checked_name(agent)
        found = [line for line in found if line.get("from") == name or line.get("to") in (name, board.EVERYONE)]
    return found[-limit:]


def nudge(to: str, *, wake: bool) -> bool:
    """Tells the tmux pane whose title, window or session has the agent's name. False if there is none, or no tmux.

    It shows in the status line. `wake` also types it and presses Enter, which would answer a question that is open.
    """
    if not (pane := _pane_named(board.checked_name(to))):
        return False
    shown = _tmux("display-message", "-t", pane, NUDGE) is not None
    if not wake:
        return shown
    # A comment, in case a shell has the pane by now.
    return _tmux("send-keys", "-t", pane, "-l", f" # {NUDGE}", ";", "send-keys", "-t", pane, "Enter") is not None


def _pane_named(name: str) -> str | None:
    for variable in ("pane_title", "window_name", "session_name"):
        if (listing := _tmux("list-panes", "-a", "-F", f"#{{pane_id}} #{{{variable}}}")) is None:
            return None
        for line in listing.split("\n"):
            pane, _, value = line.partition(" ")
            if value.casefold() == name:
                return pane
    return None


def _tmux(*args: str) -> str | None:
    try:
        done = subprocess.run(["tmux", *args], capture_output=True, stdin=subprocess.DEVNULL, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode("utf-8", "replace")
