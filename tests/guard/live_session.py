"""A session that is played through the hooks, with its effects on disk, and recorded as Claude Code would record it."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from reflect.hook.finish import answer_finish
from reflect.hook.tool import answer_tool
from reflect.hosts.dialects import parse_event
from reflect.state import journals
from reflect.store import home
from reflect.store.projects.identity import identify
from tests.support.product import write

_NUMBERS = count()
_GEMINI = {"PreToolUse": "BeforeTool", "PostToolUse": "AfterTool", "Stop": "AfterAgent"}


class LiveSession:
    """Each step returns the hook's answer as text, which is empty for a call that goes through."""

    def __init__(self, folder, host="claude-code", *, from_the_start=True):
        self.folder, self.host, self.id = folder, host, f"session-{next(_NUMBERS)}"
        self.lines = []
        if from_the_start:
            journals.append(host, self.id, ["start"])
        self.say("Do the work.")

    def say(self, prompt):
        journals.append(self.host, self.id, ["turn", []])
        self._record("user", prompt)

    def edit(self, name, text=None, *, refused=False, **fields):
        path, text = Path(self.folder, name), text or f"version {next(_NUMBERS)}\n"
        arguments = {"file_path": str(path), "content": text}
        return self._call("Write", arguments, None if refused else lambda: bool(write(path, text)), fields)

    def run(self, script, *, passes=True, **fields):
        """Only said to have run."""
        return self._call("Bash", {"command": script}, lambda: passes, fields)

    def really_run(self, script):
        def effect():
            return subprocess.run(script, shell=True, cwd=self.folder, capture_output=True).returncode == 0

        return self._call("Bash", {"command": script}, effect, {})

    def use(self, tool, **arguments):
        return self._call(tool, arguments, lambda: True, {})

    def finish(self, message="Done.", **fields):
        self._record("assistant", [{"type": "text", "text": message}])
        return self.hook("Stop", last_assistant_message=message, **fields)

    def hook(self, name, **fields):
        name = _GEMINI[name] if self.host == "gemini" else name
        payload = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.folder), "transcript_path": "/none"}
        event, failures = parse_event(self.host, payload | fields), []
        answer_to = answer_finish if event.kind == "turn_end" else answer_tool
        answer = answer_to(event, *home.locate_for_learning(), failures.append)
        assert failures == []
        return json.dumps(answer, ensure_ascii=False) if answer else ""

    def save(self, folder):
        return write(Path(folder, f"{self.id}.jsonl"), "".join(json.dumps(line) + "\n" for line in self.lines))

    def _call(self, tool, arguments, effect, fields):
        call_id = f"call-{next(_NUMBERS)}"
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": call_id, **fields}
        self._record("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
        answer = self.hook("PreToolUse", **call)
        if '"deny"' in answer:
            output, passed = "PreToolUse:Bash hook error: stopped", False
        elif effect is None:
            output, passed = "The user doesn't want to proceed with this tool use.", False
        else:
            output, passed = "", effect()
            self.hook("PostToolUse" if passed else "PostToolUseFailure", **call)
        self._record(
            "user", [{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": not passed}]
        )
        return answer

    def _record(self, role, content):
        at = datetime(2026, 6, 1, tzinfo=UTC) + timedelta(seconds=next(_NUMBERS))
        where = {"sessionId": self.id, "cwd": str(self.folder), "gitBranch": identify(str(self.folder)).branch}
        self.lines.append({"type": role, "timestamp": at.isoformat(), **where, "message": {"content": content}})
