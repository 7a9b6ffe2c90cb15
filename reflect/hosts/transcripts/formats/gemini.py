"""Gemini CLI: a log of changes to a list of messages, or in older versions that list as one document."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path, PurePosixPath, PureWindowsPath

from reflect.hosts.transcripts import answers
from reflect.hosts.transcripts.conversation import Conversation, label, tool_call
from reflect.hosts.transcripts.document import Document
from reflect.hosts.transcripts.format import (
    JUDGE_FOLDER_PREFIX,
    Format,
    LineReader,
    Projects,
    entries,
    files_under,
    home_folder,
)
from reflect.hosts.transcripts.values import (
    Record,
    embedded_json,
    moment,
    record,
    records,
    string,
    text_of,
    token_count,
)
from reflect.model.problem import Problem
from reflect.model.turn import Outcome, Session, Usage
from reflect.store.sha import text_hash

NAME = "gemini"
_FAILED_COMMAND = re.compile(
    r"^Exit Code: -?[1-9]\d*(?:\n(?:Signal|Background PIDs|Process Group PGID):.*)*\s*\Z", re.M
)


class Reader(LineReader):
    # Any message can be written again, and the last version wins.
    resumable = False

    def __init__(self, path: Path, saved: Record) -> None:
        super().__init__(path, saved)
        self._header: Record = {}
        self._messages: dict[str, Conversation] = {}
        self._unconfirmed: dict[str, Conversation] | None = None
        self._headless = False
        self._mentioned: set[str] = set()

    @staticmethod
    def recognises(entry: Record) -> bool:
        return entry.keys() >= {"sessionId", "projectHash"} or "$set" in entry

    def read(self, entry: Record, line: int) -> None:
        # Compression writes a summary and copies of turns between a `$set` of the session id and a `$patch`.
        # Resuming writes the same `$set`, so what follows one counts only once the model has really answered.
        if "sessionId" in record(entry.get("$set")):
            self._confirm()
            self._unconfirmed = {}
        elif "$patch" in entry:
            self._unconfirmed = None
        elif "$rewindTo" in entry:
            self._rewind(string(entry["$rewindTo"]))
        elif "projectHash" in entry:
            self._header = self._header or entry
        elif "type" in entry:
            if "model" in entry or "tokens" in entry:
                self._confirm()
            messages = self._messages if self._unconfirmed is None else self._unconfirmed
            key = string(entry.get("id")) or f"line {line}"
            earlier = self._messages[key].turns if key in self._messages else []
            if not (earlier and earlier[0].role == "user"):  # What was typed stays, on its first line.
                messages[key] = self._message(entry, line)

    def _rewind(self, first: str) -> None:
        """The person has taken back this message and all later ones."""
        self._confirm()
        for key in dropwhile(lambda key: key != first, self._messages):
            self._messages[key].take_back(lambda turn: True)

    def _confirm(self) -> None:
        self._messages.update(self._unconfirmed or {})
        self._unconfirmed = None

    def _message(self, entry: Record, line: int) -> Conversation:
        """The turns of one message, kept apart so that a later version can take their place."""
        message, at, content = Conversation(Session(NAME, "")), moment(entry.get("timestamp")), entry.get("content")
        if entry["type"] == "user":
            if text_of(content).startswith("<session_context>"):
                self._mentioned.update(re.findall(r"(?m)^ *- ((?:/|[A-Za-z]:\\).{1,500})$", text_of(content)))
            if not any("functionResponse" in part for part in records(content)):
                # `displayContent` is the prompt before its commands and file references were expanded.
                typed = text_of(entry.get("displayContent") or content)
                message.person([typed], line, at)
                # Only a headless run puts a start hook's context in front of its prompt.
                if message.turns and typed.startswith("<hook_context>"):
                    self._headless = True
        elif entry["type"] == "gemini":
            calls = records(entry.get("toolCalls"))
            made = [tool_call(call.get("name"), call.get("args"), call.get("id")) for call in calls]
            message.agent(text_of(content), line, at, made, _usage(entry))
            for call in calls:
                paths = (record(call.get("resultDisplay")).get("filePath"), *record(call.get("args")).values())
                self._mentioned.update(path for path in map(string, paths) if re.fullmatch(r"(/|.:\\).{,500}", path))
                if call.get("status") in ("success", "error", "cancelled"):
                    output, outcome = _result(call)
                    answered_at = moment(call.get("timestamp")) or at
                    message.result(output, line, answered_at, call.get("id"), outcome)
                    message.person(_written_answers(call, output), line, answered_at)
        else:
            message.interrupted = text_of(content).startswith("Request cancelled")
        return message

    def finish(self) -> list[Conversation]:
        cwd = self._project()
        if cwd is None and self.path.parent.parent.name.startswith(JUDGE_FOLDER_PREFIX):
            return []
        session = Session(NAME, label(self._header.get("sessionId")) or self.path.stem, cwd, headless=self._headless)
        whole = Conversation(session, delegated=self._header.get("kind") == "subagent")
        for message in self._messages.values():
            whole.interrupted = whole.interrupted or message.interrupted
            whole.left_out += message.left_out
            for turn in message.turns:
                if turn.role != "user":
                    whole.turns.append(replace(turn, cwd=cwd))
                else:
                    whole.person([turn.text], turn.line, turn.at)
        return [whole]

    def _project(self) -> str | None:
        """The file holds only a hash of its folder: look beside it, then for a known path with that hash."""
        for folder in self.path.absolute().parents[:3]:
            if root := _project_root(folder):
                return root
        for known in (*self._mentioned, *_known_projects(), os.path.abspath(os.curdir)):
            path = PurePosixPath(known) if known.startswith("/") else PureWindowsPath(known)
            for candidate in map(str, (path, *path.parents)):
                if text_hash(candidate) == self._header.get("projectHash"):
                    return candidate
        return None


def _usage(message: Record) -> Usage | None:
    tokens = record(message.get("tokens"))
    if not tokens:
        return None
    cached = token_count(tokens.get("cached"))
    fresh = max(0, token_count(tokens.get("input")) - cached)
    output = token_count(tokens.get("output")) + token_count(tokens.get("thoughts"))
    return Usage(label(message.get("model")) or "unknown", fresh, output, cached)


def _written_answers(call: Record, output: str) -> list[str]:
    if call.get("name") != "ask_user":
        return []
    questions = records(record(call.get("args")).get("questions"))
    given = record(record(embedded_json(output)).get("answers"))
    return answers.from_lists(questions, [given.get(str(place)) for place in range(len(questions))])


def _result(call: Record) -> tuple[str, Outcome]:
    responses = [record(record(part.get("functionResponse")).get("response")) for part in records(call.get("result"))]
    text = "\n".join(string(response.get("error") or response.get("output")) for response in responses)
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if call["status"] == "cancelled":
        return text, "refused"
    if call["status"] == "error":
        return text, "blocked" if text.startswith("Tool execution blocked") else "failed"
    failed = call.get("name") == "run_shell_command" and _FAILED_COMMAND.search(text, max(0, len(text) - 500))
    return text, "failed" if failed else "ok"


def read_document(path: Path, document: Document, problems: list[Problem]) -> list[Conversation] | None:
    if not Reader.recognises(document.header):
        return None
    reader = Reader(path, {})
    for line, entry in [(1, document.header), *document.messages]:
        reader.read(entry, line)
    return reader.finish()


def _home() -> Path:
    return home_folder("GEMINI_CLI_HOME", "") / ".gemini"


def _project_root(folder: Path) -> str | None:
    try:
        return label((folder / ".project_root").read_text("utf-8", "replace").strip())
    except OSError:
        return None


def _known_projects() -> Record:
    """The name of each project's folder under `tmp/`, by the project's path."""
    try:
        return record(record(embedded_json((_home() / "projects.json").read_bytes())).get("projects"))
    except OSError:
        return {}


def find(projects: Projects) -> Iterator[Path]:
    paths = {string(name): Path(path) for path, name in _known_projects().items()}
    for folder in entries(_home() / "tmp"):
        path = paths.get(folder.name)
        elsewhere = path and projects and not any(map(path.is_relative_to, projects))
        if not elsewhere and not (path or folder).name.startswith(JUDGE_FOLDER_PREFIX):
            yield from files_under(Path(folder.path, "chats"), (".jsonl", ".json"), depth=1)


FORMAT = Format(NAME, find, lines=Reader, document=read_document)
