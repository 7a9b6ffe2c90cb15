"""A model on loopback that says what the test tells it to, in the dialect of whoever asks.

    with ScriptedModel("plain text", {"a": "JSON answer"}, Reply(status=429)) as model:
        ...  # Point an OpenAI client at f"{model.url}/v1", and any other at model.url.
    assert "use uv" in model.requests[0].text

Queued replies go first. Then `respond(request)` is asked, and without one the request fails with status 400.
A judge's requests to draft guards are kept apart, in `drafting`, and `drafter` answers them.
"""

import json
import re
import threading
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Reply:
    text: str = ""
    """What the model says; with an error status, the error's message."""
    data: object = None
    """A structured answer: a call to the answer tool where the request has one, else JSON text."""
    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    namespace: str | None = None
    """Codex names an MCP server here."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: str | None = None
    """The whole body, in place of a well-formed one."""
    delay: float = 0
    input_tokens: int | None = 100
    """None leaves the usage out of a chat completion."""
    output_tokens: int = 10
    cut_off: bool = False
    """The model reached its limit of tokens."""

    @property
    def words(self):
        return self.text if self.data is None else json.dumps(self.data)


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    """With names in lower case."""
    body: dict

    @property
    def text(self):
        """Every string in the body, unescaped, one to a line."""
        return "\n".join(_strings(self.body))

    @property
    def tools(self):
        """The names of the tools on offer."""
        offered = [tool for group in self.body.get("tools") or [] for tool in _declarations(group)]
        return [tool.get("function", tool).get("name") or tool.get("type") for tool in offered]


def word_vector(text, size=64):
    """Hashed word counts, so that texts with words in common are near each other."""
    vector = [0.0] * size
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % size] += 1.0
    return vector


class ScriptedModel:
    def __init__(self, *replies, respond=None, embed=word_vector):
        self.requests = []
        self.replies = deque(replies)
        self.respond = respond
        self.drafting = []
        self.drafter = {"drafts": []}
        self.embed = embed
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self._thread.start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def queue(self, *replies):
        """Each is a `Reply`, a string to say, a dict to give as a structured answer, or a function of the request."""
        self.replies.extend(replies)

    def answer(self, request):
        """The reply, and its body: a dict for JSON, a list for server-sent events, or raw text."""
        path = request.path.partition("?")[0]
        dialect = next((write for ending, write in _DIALECTS.items() if path.endswith(ending)), None)
        embedding = path.endswith("/embeddings")
        if not dialect and not embedding:
            return Reply(status=404), {"error": {"message": f"no such path: {path}"}}
        with self._lock:
            if "rules for their coding agent into checks" in request.text:
                self.drafting.append(request)
                reply = self.drafter
            else:
                self.requests.append(request)
                reply = self.replies.popleft() if self.replies else self.respond
            number = len(self.requests) + len(self.drafting)
        if reply is None:
            reply = Reply() if embedding else Reply("the script has no reply left", status=400)
        reply = reply(request) if callable(reply) else reply
        if not isinstance(reply, Reply):
            reply = Reply(reply) if isinstance(reply, str) else Reply(data=reply)
        self._closing.wait(reply.delay)
        if reply.raw is not None:
            return reply, reply.raw
        if reply.status != 200:
            return reply, {"type": "error", "error": {"type": "api_error", "code": reply.status, "message": reply.text}}
        return reply, _embeddings(request, self.embed) if embedding else dialect(request, reply, number)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply, answer = self.server.model.answer(Request(self.path, headers, body))
        streamed = isinstance(answer, list)
        if streamed:
            answer = "".join(map(_event, answer))
        data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        try:
            self.send_response(reply.status)
            kind = "text/event-stream" if streamed else "application/json"
            for name, value in {"content-type": kind, "content-length": len(data), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # The client stopped waiting, which is what a delay is for.

    def log_message(self, *_):
        pass


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _declarations(group):
    return group.get("functionDeclarations", group.get("tools", [group]))


def _embeddings(request, embed):
    texts = request.body["input"]
    texts = [texts] if isinstance(texts, str) else texts
    data = [{"object": "embedding", "index": index, "embedding": embed(text)} for index, text in enumerate(texts)]
    return {"object": "list", "model": request.body.get("model"), "data": data}


def _chat_completion(request, reply, number):
    message = {"role": "assistant", "content": reply.words}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
    choice = {"index": 0, "finish_reason": "tool_calls" if reply.tool else "stop"}
    if reply.cut_off:
        choice["finish_reason"] = "length"
    body = {"id": f"chatcmpl-{number}", "created": 0, "model": request.body.get("model")}
    if reply.input_tokens is not None:
        body["usage"] = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
    if request.body.get("stream"):
        return [{**body, "object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}, "[DONE]"]
    return {**body, "object": "chat.completion", "choices": [{**choice, "message": message}]}


def _anthropic_message(request, reply, number):
    tool, arguments, words = reply.tool, reply.arguments, reply.words
    forced = (request.body.get("tool_choice") or {}).get("name")
    if reply.data is not None and (forced or "StructuredOutput" in request.tools):
        tool, arguments, words = forced or "StructuredOutput", reply.data, ""
    blocks = [{"type": "text", "text": words}] if words else []
    if tool:
        blocks.append({"type": "tool_use", "id": f"toolu_{number:04}", "name": tool, "input": arguments})
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    message = {"id": f"msg_{number:04}", "type": "message", "role": "assistant", "usage": usage}
    message["model"] = request.body.get("model")
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    if reply.cut_off:
        stop["stop_reason"] = "max_tokens"
    if not request.body.get("stream"):
        return {**message, **stop, "content": blocks}
    events = [{"type": "message_start", "message": {**message, "content": []}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": words}
        else:
            start, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    return [*events, {"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]


def _codex_response(request, reply, number):
    items = []
    if reply.words:
        content = [{"type": "output_text", "text": reply.words}]
        items.append({"type": "message", "role": "assistant", "content": content})
    if reply.tool:
        call = {"type": "function_call", "call_id": f"call_{number:04}", "name": reply.tool}
        call["arguments"] = json.dumps(reply.arguments)
        items.append({**call, "namespace": reply.namespace} if reply.namespace else call)
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    usage["total_tokens"] = sum(usage.values())
    end = {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}
    if reply.cut_off:
        end["type"] = "response.incomplete"
        end["response"] |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        end,
    ]


def _gemini_content(request, reply, number):
    parts = [{"text": reply.words}] if reply.words else []
    if reply.tool:
        parts.append({"functionCall": {"name": reply.tool, "args": reply.arguments}})
    usage = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": reply.output_tokens}
    usage["totalTokenCount"] = sum(usage.values())
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": "MAX_TOKENS" if reply.cut_off else "STOP",
    }
    body = {"candidates": [candidate], "usageMetadata": usage}
    return [body] if ":stream" in request.path else body


_DIALECTS = {
    "/chat/completions": _chat_completion,
    "/messages": _anthropic_message,
    "/responses": _codex_response,
    ":streamGenerateContent": _gemini_content,
    ":generateContent": _gemini_content,
}
