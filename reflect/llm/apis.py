"""The HTTP back ends: any OpenAI-compatible server, and Anthropic."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

from reflect.http import ANTHROPIC, OPENAI
from reflect.llm.answer import Schema, with_schema
from reflect.llm.asking import Completion, dig, token_count
from reflect.llm.endpoint import Endpoint, Rejected
from reflect.llm.limits import was_truncated

ANTHROPIC_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
OUT_OF_ROOM = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
_ABOUT_THE_FORMAT = re.compile(r"response.?format|json.?(schema|object|mode)|structured.output|grammar", re.IGNORECASE)


class OpenAi:
    """The Chat Completions API."""

    provider = OPENAI

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self.endpoint = endpoint
        self.model = model or ("gpt-6.1-terra" if endpoint.address.official else "")
        # Strictest first. One that the server turns down is not tried again.
        self.formats = ["json_schema", "json_object", "text"]

    def complete(self, system: str, prompt: str, schema: Schema) -> Completion:
        path = "/chat/completions" if urlsplit(self.endpoint.address.url).path.strip("/") else "/v1/chat/completions"
        while True:
            request = self._request(system, prompt, schema)
            try:
                answer = self.endpoint.post(path, request)
                break
            except Rejected as error:
                if len(self.formats) == 1 or not _ABOUT_THE_FORMAT.search(str(error)):
                    raise
                self.formats.pop(0)
        message, usage = dig(answer, "choices", 0, "message"), answer.get("usage")
        content = dig(message, "content") or dig(message, "refusal")
        read = token_count(usage, "prompt_tokens")
        sent = "".join(part["content"] for part in request["messages"])
        cut_off = _cut_off(self.endpoint, dig(answer, "choices", 0, "finish_reason"), sent, read)
        return Completion(_text_of(content), read, token_count(usage, "completion_tokens"), cut_off)

    def _request(self, system: str, prompt: str, schema: Schema) -> dict[str, Any]:
        # Other servers enforce a schema without showing it to the model, or accept it and ignore it.
        if not self.endpoint.address.official or self.formats[0] != "json_schema":
            system = with_schema(system, schema)
        body: dict[str, Any] = {"model": self.model} if self.model else {}
        body["messages"] = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        if self.formats[0] != "text":
            body["response_format"] = {"type": self.formats[0]}
        if self.formats[0] == "json_schema":
            body["response_format"]["json_schema"] = {"name": "answer", "strict": True, "schema": dict(schema)}
        return body


class Anthropic:
    """The Messages API. The answer is asked for as the input of a tool."""

    provider = ANTHROPIC

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self.endpoint = endpoint
        self.model = model or "claude-haiku-5-5"
        self.choice = {"type": "tool", "name": "answer"}

    def complete(self, system: str, prompt: str, schema: Schema) -> Completion:
        headers = {"anthropic-version": "2023-06-01"}
        body = {
            "model": self.model,
            "max_tokens": 8192,
            "system": system,
            "messages": [{"role": "user", "content": prompt}],
            "tools": [{"name": "answer", "description": "Always answer with this tool.", "input_schema": dict(schema)}],
            "tool_choice": self.choice,
        }
        # Anthropic's own clients take a base URL without the version.
        path = "/messages" if self.endpoint.address.url.rstrip("/").endswith(("/v1", "/messages")) else "/v1/messages"
        try:
            answer = self.endpoint.post(path, body, key_header="x-api-key", headers=headers)
        except Rejected as error:
            if "tool_choice" not in str(error) or self.choice["type"] == "auto":
                raise
            self.choice = {"type": "auto"}  # A model that is thinking cannot be made to call a tool.
            return self.complete(system, prompt, schema)
        content, usage = answer.get("content"), answer.get("usage")
        calls = [block for block in content if dig(block, "type") == "tool_use"] if isinstance(content, list) else []
        text = json.dumps(calls[0].get("input")) if calls else _text_of(content)
        read = token_count(usage, *ANTHROPIC_INPUT)
        cut_off = _cut_off(self.endpoint, answer.get("stop_reason"), system + prompt, read)
        return Completion(text, read, token_count(usage, "output_tokens"), cut_off)


def _cut_off(endpoint: Endpoint, stop_reason: object, sent: str, read: int) -> str:
    if str(stop_reason).lower() in OUT_OF_ROOM:
        return f"ran out of room before the end of its answer ({stop_reason})"
    if not endpoint.address.official and was_truncated(sent, read):
        return f"read only {read:,} tokens of the question, which is longer than its context"
    return ""


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "".join(text for block in content if isinstance(text := dig(block, "text"), str))
    return content if isinstance(content, str) else ""


APIS: dict[str, type[OpenAi | Anthropic]] = {"openai": OpenAi, "anthropic": Anthropic}
