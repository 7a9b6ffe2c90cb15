"""Stands where `reflect` would, to try the wiring and the dialects by themselves. Notes each event in --home."""

import json
import sys
from pathlib import Path

from reflect.hosts.dialects import context_answer, deny_answer, parse_event


def hook(host, home):
    event = parse_event(host, json.load(sys.stdin))
    home.mkdir(exist_ok=True)
    with (home / "events").open("a") as events:
        events.write(f"{event.kind}\n")
    if event.kind == "before_tool" and "pip" in event.call.command:
        answer = deny_answer(event, "denied: use uv")
    else:
        answer = context_answer(event, f"context at {event.kind}", "a line for the person")
    if answer:
        print(json.dumps(answer))


def serve():
    tool = {"name": "recall", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    server = {"capabilities": {"tools": {}}, "serverInfo": {"name": "reflect", "version": "1"}}
    results = {
        "initialize": {"protocolVersion": "2025-06-18", **server},
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": "recalled over MCP"}]},
    }
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = results.get(message["method"])
            answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "mcp":
        serve()
    else:
        hook(sys.argv[2], Path(sys.argv[sys.argv.index("--home") + 1]))
