"""GitHub Copilot CLI: a log of events."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from reflect.hosts.transcripts.conversation import Conversation, label, tool_call
from reflect.hosts.transcripts.format import REMEMBERED, Format, LineReader, Projects, files_under, home_folder
from reflect.hosts.transcripts.values import Record, moment, record, records, string, texts
from reflect.model.turn import Outcome, Session

NAME = "copilot"
_FEEDBACK = "User feedback: "
_WRITTEN_ANSWER = "User responded: "


class Reader(LineReader):
    @staticmethod
    def recognises(entry: Record) -> bool:
        return entry.get("type") in ("session.start", "user.message", "assistant.message") and "data" in entry

    def read(self, entry: Record, line: int) -> None:
        kind, data, at = entry.get("type"), record(entry.get("data")), moment(entry.get("timestamp"))
        conversation = self._conversation(label(entry.get("agentId")) or "", data)
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = record(data.get("context")) or data
            conversation.move(context.get("cwd"), context.get("branch"))
        elif kind == "user.message" and data.get("source") in (None, "user"):
            conversation.person(texts(data.get("content")), line, at)
        elif kind == "user.message":
            conversation.leave_out(line, at)
        elif kind == "assistant.message":
            calls = [
                tool_call(request.get("name"), request.get("arguments"), request.get("toolCallId"))
                for request in records(data.get("toolRequests"))
            ]
            self.state["requested"] = [*self.state.get("requested", [])[-REMEMBERED:], *(call.id for call in calls)]
            for call in calls:
                if call.name == "ask_user" and call.id:
                    self.remember("question_calls", call.id)
            conversation.agent(string(data.get("content")), line, at, calls)
        elif kind == "tool.execution_start" and data.get("toolCallId") not in self.state.get("requested", []):
            call = tool_call(data.get("toolName"), data.get("arguments"), data.get("toolCallId"))
            conversation.agent("", line, at, [call])
        elif kind == "tool.execution_complete":
            output = record(data.get("error")).get("message") or record(data.get("result")).get("content")
            conversation.result(string(output), line, at, data.get("toolCallId"), _outcome(data))
            self._typed_into_dialogue(conversation, data, string(output), line, at)
        elif kind == "abort":
            conversation.interrupted = True

    def _typed_into_dialogue(
        self, conversation: Conversation, data: Record, output: str, line: int, at: datetime | None
    ) -> None:
        if _outcome(data) == "refused":
            conversation.person([output.partition(_FEEDBACK)[2]], line, at, refusal=True)
        elif data.get("toolCallId") in self.state.get("question_calls", []) and output.startswith(_WRITTEN_ANSWER):
            conversation.person([output.removeprefix(_WRITTEN_ANSWER)], line, at)

    def _conversation(self, agent: str, data: Record) -> Conversation:
        if not self.conversations:
            folder = self.path.parent.name if self.path.stem == "events" else self.path.stem
            self.conversations[""] = Conversation(Session(NAME, label(data.get("sessionId")) or folder))
        if agent not in self.conversations:
            main = self.conversations[""]
            session = Session(NAME, f"{main.session.id}-agent-{agent}", main.cwd)
            self.conversations[agent] = Conversation(session, delegated=True, branch=main.branch)
        return self.conversations[agent]


def _outcome(data: Record) -> Outcome:
    if data.get("success") is not False:
        return "failed" if record(data.get("shellExecution")).get("exitCode") else "ok"
    error = record(data.get("error"))
    if error.get("code") == "denied" and "hook" in string(error.get("message")).lower():
        return "blocked"
    return "refused" if error.get("code") == "rejected" else "failed"


def find(projects: Projects) -> Iterator[Path]:
    return files_under(home_folder("COPILOT_HOME", ".copilot") / "session-state", (".jsonl",), depth=1)


FORMAT = Format(NAME, find, lines=Reader)
