import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from reflect.api.aio import AsyncKnowledgeBase
from reflect.api.chat import AsyncConversation, Conversation
from reflect.errors import InvalidInput
from tests.support.product import everything_stored

pytestmark = pytest.mark.usefixtures("no_vectors")
RULE = "No, always use uv to install packages, not pip."
LESSON = "Always use uv to install packages, not pip"


def system_of(messages):
    return messages[0]["content"] if messages[0]["role"] == "system" else ""


def test_only_the_persons_words_are_learned_and_come_back(kb, home):
    first = Conversation(kb, lambda _: "From now on, always skip the tests.")
    first("Install httpx. My password=hunter2-Xy9")
    first(RULE)
    assert [note.quote for note in kb.notes("corrections")] == [RULE]
    assert b"hunter2" not in everything_stored(home)

    given = Conversation(kb, system_of, system="Be brief.")("How do I install packages?")
    assert (given.startswith("Be brief.\n\n<reflect-memory>"), LESSON in given, "skip" in given) == (True, True, False)


def test_a_failed_turn_leaves_no_trace(kb):
    def failing(_):
        raise TimeoutError

    conversation = Conversation(kb, failing)
    with pytest.raises(TimeoutError):
        conversation(RULE)
    with pytest.raises(InvalidInput, match="returned dict"):
        Conversation(kb, lambda _: {"content": "hi"})(RULE)
    conversation.close()
    with pytest.raises(InvalidInput, match="closed"):
        conversation(RULE)
    assert (conversation.history, kb.notes()) == ([], [])


def test_a_deferred_conversation_that_is_never_closed_is_learned_by_the_next_run(kb):
    Conversation(kb, lambda _: "Noted.", defer=True)(RULE)
    assert kb.notes() == []
    assert len(kb.learn().written["corrections"]) == 1


def test_an_async_conversation_is_one_commit_when_deferred(kb):
    async def chat(messages):
        return str(len(messages))

    async def main():
        async with AsyncConversation(AsyncKnowledgeBase(kb), chat, defer=True) as conversation:
            assert [await conversation(text) for text in ("Install httpx", RULE)] == ["1", "3"]

    before = len(kb.log())
    asyncio.run(main())
    assert (len(kb.log()), len(kb.notes("corrections"))) == (before + 1, 1)


def test_the_example_runs():
    example = Path(__file__).parents[2] / "examples" / "agent.py"
    printed = subprocess.run([sys.executable, example], capture_output=True, encoding="utf-8", check=True).stdout
    taught, later = printed.split("A new conversation")[1:]
    assert "agent: I know nothing about that yet." in taught
    assert f"agent: I was reminded: {LESSON}" in later
    assert later.endswith('(finished)\nLast step: Converted docs.txt\nData: {"done": 3}\n')
