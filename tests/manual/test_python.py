import ast
import asyncio
import inspect

from reflect import KnowledgeBase
from tests.support.manual import python_blocks

REPLY = "I will use uv."


async def async_chat(messages):
    return messages[0]["content"]


def test_the_examples_run(no_vectors, capsys):
    with KnowledgeBase("tasks") as kb:
        for block in python_blocks("python"):
            block = block.replace("-> str: ...", f"-> str: return {REPLY!r}")
            code = compile(block, "python.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if inspect.iscoroutine(result := eval(code, {"kb": kb, "async_chat": async_chat})):
                asyncio.run(result)
    printed = capsys.readouterr().out.splitlines()
    assert printed[0].endswith("Staging runs Postgres 16")
    assert printed[1:3] == [REPLY, "Copied 3 of 8 batches 3"]
    assert "Staging runs Postgres 16" in "".join(printed[3:])
