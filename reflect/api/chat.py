"""Recall, reason, respond, remember: memory around any chat function."""

import asyncio
import inspect
import json
import logging
import os
import threading
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Self

from reflect.api.agents import Agents
from reflect.errors import InvalidInput, ReflectError
from reflect.model.dates import format_time
from reflect.state import queue
from reflect.store import clock
from reflect.store.projects.identity import switched_off
from reflect.store.redaction.redact import redact
from reflect.text.strings import printable

if TYPE_CHECKING:
    from reflect.api.aio import AsyncKnowledgeBase
    from reflect.api.learning import Learning

log = logging.getLogger("reflect")

Message = dict[str, str]
"""`role` and `content`, as chat APIs take them."""
_HOST = "python"


class _Memory:
    """What a conversation does before and after the chat function. A fault here is logged, and costs no answer."""

    def __init__(self, kb: "Learning", system: str, defer: bool) -> None:
        self._kb, self._system, self._defer = kb.for_learning(), system, defer
        self._recalled: list[str] = []
        self._closed = False
        self.session = f"chat-{os.urandom(6).hex()}"
        self.history: list[Message] = []
        self._transcript = self._kb.store.state_folder / "chats" / f"{self.session}.jsonl"

    def recall(self, message: str) -> list[Message]:
        if not isinstance(message, str) or not message.strip():
            raise InvalidInput("the message is empty")
        if self._closed:
            raise InvalidInput("the conversation is closed", "Start a new one.")
        kb = self._kb
        try:
            if not switched_off(kb.cwd):
                kb.writable().embed(wait=False)
                # As for a coding agent: the first message gets a session's start too, and no note is given twice.
                given = Agents(kb).inject("prompt", _HOST, self.session, prompt=message, agent=kb.store.settings.agent)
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
        where = {"timestamp": format_time(clock.now()), "cwd": self._kb.cwd if self._kb.current_project else None}
        try:
            if not switched_off(self._kb.cwd):
                self._transcript.parent.mkdir(exist_ok=True)
                with self._transcript.open("a", encoding="utf-8") as file:
                    for each in turn:
                        file.write(json.dumps({**each, "content": redact(printable(each["content"])), **where}) + "\n")
                if self._defer:
                    self._enqueue()
                else:
                    self._kb.learn(self._transcript, judge="none")
        except (ReflectError, OSError) as error:
            log.warning("this turn is not learned yet: %s", error)
        return reply

    def close(self) -> None:
        if self._transcript.exists():
            self._kb.learn(self._transcript, judge="none")
            self._transcript.unlink()
        self._closed = True

    def _enqueue(self) -> None:
        """If this process dies, the next run of `reflect` learns the conversation."""
        if len(self.history) == 2:
            queue.enqueue({"kb": str(self._kb.root), "named": self._kb.named, "transcript": str(self._transcript)})


class Conversation:
    """Call it with what the person typed, and it returns the chat function's reply.

    What bears on the message is put in the system message. Then the turn is learned like any transcript, so only the
    person's words can become a lesson. `defer` learns at `close`, as one commit, and not after each turn.
    """

    def __init__(
        self, kb: "Learning", chat: Callable[[list[Message]], str], *, system: str = "", defer: bool = False
    ) -> None:
        self._memory, self._chat, self._turn = _Memory(kb, system, defer), chat, threading.Lock()
        self.session: str = self._memory.session
        """The name under which its episode and its injections are kept."""
        self.history: list[Message] = self._memory.history
        """The messages so far, without the system message."""

    def __call__(self, message: str) -> str:
        with self._turn:
            return self._memory.remember(message, self._chat(self._memory.recall(message)))

    def close(self) -> None:
        """Learns what is not learned yet, and ends the conversation."""
        with self._turn:
            self._memory.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncConversation:
    """`Conversation` around a coroutine function."""

    def __init__(
        self,
        kb: "AsyncKnowledgeBase",
        chat: Callable[[list[Message]], Awaitable[str]],
        *,
        system: str = "",
        defer: bool = False,
    ) -> None:
        self._memory, self._chat, self._turn = _Memory(kb.blocking, system, defer), chat, asyncio.Lock()
        self.session: str = self._memory.session
        """The name under which its episode and its injections are kept."""
        self.history: list[Message] = self._memory.history
        """The messages so far, without the system message."""

    async def __call__(self, message: str) -> str:
        async with self._turn:
            reply = await self._chat(await asyncio.to_thread(self._memory.recall, message))
            return await asyncio.to_thread(self._memory.remember, message, reply)

    async def close(self) -> None:
        async with self._turn:
            await asyncio.to_thread(self._memory.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
