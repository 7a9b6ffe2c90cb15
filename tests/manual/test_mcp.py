import asyncio
import re

from reflect.mcp import build_server
from tests.support.manual import python_blocks, text_of


def test_the_table_gives_each_tool_with_its_arguments():
    rows = re.findall(r"(?m)^\| `(\w+)` \|(.+?)\| .+ \| (yes|no) \|$", text_of("mcp"))
    shown = {name: (re.findall(r"`(\w+)`", arguments), reads == "yes") for name, arguments, reads in rows}
    tools = asyncio.run(build_server(lambda _: None).list_tools())
    assert shown == {t.name: (list(t.input_schema["properties"]), t.annotations.read_only_hint) for t in tools}


def test_the_python_example_makes_an_http_app(no_vectors):
    [block] = python_blocks("mcp")
    exec(block, names := {})
    with names["kb"]:
        assert [route.path for route in names["app"].routes] == ["/mcp"]
