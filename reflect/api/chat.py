"""Recall, reason, respond, remember: memory around any chat function."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import Self

from reflect.api.aio import AsyncKnowledgeBase
from reflect.api.knowledge_base import KnowledgeBase
from reflect.inject.chat_memory import ChatMemory, Message


class Conversation:
    """Call it with what the person typed, and it returns the chat function's reply.

    What bears on the message is put in the system message. Then the turn is learned like any transcript, so only the
    person's words can become a lesson. `defer` learns at `close`, as one commit, and not after each turn.
    """

    def __init__(
        self, kb: KnowledgeBase, chat: Callable[[list[Message]], str], *, system: str = "", defer: bool = False
    ) -> None:
        self._memory = ChatMemory(kb.workspace, system, defer)
        self._chat = chat
        self._turn = threading.Lock()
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
        kb: AsyncKnowledgeBase,
        chat: Callable[[list[Message]], Awaitable[str]],
        *,
        system: str = "",
        defer: bool = False,
    ) -> None:
        self._memory = ChatMemory(kb.blocking.workspace, system, defer)
        self._chat = chat
        self._turn = asyncio.Lock()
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
