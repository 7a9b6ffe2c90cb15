"""Memory around a chat function: what is recalled before it is called, and learned after."""

import inspect
import json
import logging
import os

from reflect.errors import InvalidInput, ReflectError
from reflect.inject.injector import Injector
from reflect.learn.foreground import learn_now
from reflect.model.dates import format_time
from reflect.state import queue
from reflect.store import clock
from reflect.store.projects.identity import switched_off
from reflect.store.redaction.redact import redact
from reflect.text.strings import printable
from reflect.workspace import Workspace

log = logging.getLogger("reflect")

Message = dict[str, str]
"""`role` and `content`, as chat APIs take them."""
_HOST = "python"


class ChatMemory:
    """What a conversation does before and after the chat function. A fault here is logged, and costs no answer."""

    def __init__(self, workspace: Workspace, system: str, defer: bool) -> None:
        self._workspace, self._system, self._defer = workspace.for_learning(), system, defer
        self._recalled: list[str] = []
        self._closed = False
        self.session = f"chat-{os.urandom(6).hex()}"
        self.history: list[Message] = []
        self._transcript = self._workspace.store.state_folder / "chats" / f"{self.session}.jsonl"

    def recall(self, message: str) -> list[Message]:
        if not isinstance(message, str) or not message.strip():
            raise InvalidInput("the message is empty")
        if self._closed:
            raise InvalidInput("the conversation is closed", "Start a new one.")
        workspace = self._workspace
        try:
            if not switched_off(workspace.cwd):
                workspace.ensure_exists()
                workspace.prepare()
                workspace.index.embed(wait=False)
                # As for a coding agent: the first message gets a session's start too, and no note is given twice.
                given = Injector(workspace).inject(
                    "prompt", _HOST, self.session, prompt=message, agent=workspace.store.settings.agent
                )
                self._recalled.append(given["text"])
        except (ReflectError, OSError) as error:
            log.warning("nothing was recalled: %s", error)
        system = "\n\n".join(filter(None, (self._system, *self._recalled)))
        earlier = [dict(each) for each in self.history]
        opening = [{"role": "system", "content": system}] if system else []
        return [*opening, *earlier, {"role": "user", "content": message}]

    def remember(self, message: str, reply: object) -> str:
        if not isinstance(reply, str):
            if inspect.iscoroutine(reply):
                reply.close()
                raise InvalidInput("the chat function is asynchronous", "Use `AsyncConversation`.")
            raise InvalidInput(
                f"the chat function returned {type(reply).__name__}, where the reply's text was expected"
            )
        self.history += (turn := [{"role": "user", "content": message}, {"role": "assistant", "content": reply}])
        where = {
            "timestamp": format_time(clock.now()),
            "cwd": self._workspace.cwd if self._workspace.current_project else None,
        }
        try:
            if not switched_off(self._workspace.cwd):
                self._transcript.parent.mkdir(exist_ok=True)
                with self._transcript.open("a", encoding="utf-8") as file:
                    for each in turn:
                        file.write(json.dumps({**each, "content": redact(printable(each["content"])), **where}) + "\n")
                if self._defer:
                    self._enqueue()
                else:
                    learn_now(self._workspace, [str(self._transcript)], judge="none")
        except (ReflectError, OSError) as error:
            log.warning("this turn is not learned yet: %s", error)
        return reply

    def close(self) -> None:
        if self._transcript.exists():
            learn_now(self._workspace, [str(self._transcript)], judge="none")
            self._transcript.unlink()
        self._closed = True

    def _enqueue(self) -> None:
        """If this process dies, the next run of `reflect` learns the conversation."""
        if len(self.history) == 2:
            queue.enqueue(
                {"kb": str(self._workspace.root), "named": self._workspace.named, "transcript": str(self._transcript)}
            )
