import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from reflect.mcp import build_server
from reflect.mcp.stdio import LocalKnowledge
from reflect.state import watcher_client
from tests.support.product import REFLECT, eventually

pytestmark = pytest.mark.usefixtures("no_vectors")


def converse(host, *more):
    """Sends what this client was seen to send and then `more`, and returns the replies in order."""
    pipe, replies = subprocess.PIPE, []
    seen = map(json.loads, Path(__file__).with_name(f"{host}.messages.jsonl").read_text().splitlines())
    with subprocess.Popen([REFLECT, "mcp"], stdin=pipe, stdout=pipe, encoding="utf-8") as server:
        for message in (*seen, *more):
            print(json.dumps(message), file=server.stdin, flush=True)
            if "id" in message:
                replies.append(json.loads(server.stdout.readline()))
                assert replies[-1]["id"] == message["id"]
        assert server.communicate()[0] == ""
    assert server.returncode == 0
    return replies


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_each_clients_opening_messages_lead_to_an_answer(kb, host):
    kb.remember("Install with uv, même à Zürich")
    mistake = {"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": "why", "arguments": {"id": "no"}}}
    *probes, opened, listed, recalled, refused = converse(host, mistake)
    assert [probe["error"]["code"] for probe in probes] == ([] if host == "gemini" else [-32601])
    assert "Call recall" in opened["result"]["instructions"]
    assert listed["result"]["tools"][0]["annotations"]["readOnlyHint"] is True
    assert "Install with uv, même à Zürich" in recalled["result"]["content"][0]["text"]
    assert refused["result"]["isError"] and "there is no note" in refused["result"]["content"][0]["text"]


def test_a_running_watcher_answers_recall(kb, monkeypatch):
    kb.remember("Install with uv")
    monkeypatch.setattr(type(kb), "recall_for_display", None)  # This process cannot answer.
    with subprocess.Popen([REFLECT, "watch"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as watcher:
        try:
            eventually(lambda: watcher_client.listening(str(kb.root)))
            server = build_server(LocalKnowledge(None), use_watcher=True)
            assert "Install with uv" in asyncio.run(server.call_tool("recall", {"query": "uv"})).content[0].text
        finally:
            watcher.terminate()
