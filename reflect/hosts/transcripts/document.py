"""A transcript that is one JSON document, with the line on which each message starts."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from reflect.hosts.transcripts.values import Record

_DECODER = json.JSONDecoder(strict=False)
# Commas and colons count as space: the values themselves are still checked, and a trailing comma does no harm.
_NEXT_TOKEN = re.compile(r"[^\s,:]")


@dataclass
class Document:
    header: Record = field(default_factory=dict)
    """The top-level fields other than `messages`."""
    messages: list[tuple[int, Record]] = field(default_factory=list)


def parse_document(text: str) -> Document:
    """An object with `messages`, an array of messages, or indented messages one after the other.

    Raises `json.JSONDecodeError`.
    """
    scanner, document = _Scanner(text), Document()
    if scanner.peek() == "[":
        document.messages = scanner.array()
        return document
    scanner.position += 1
    while scanner.peek() != "}":
        key = str(scanner.value())
        if key == "messages" and scanner.peek() == "[":
            document.messages = scanner.array()
        else:
            document.header[key] = scanner.value()
    if not document.messages and "role" in document.header:
        return Document(messages=_Scanner(f"[{text}]").array())
    if extra := _NEXT_TOKEN.search(text, scanner.position + 1):
        raise json.JSONDecodeError("Extra data", text, extra.start())
    return document


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def peek(self) -> str:
        token = _NEXT_TOKEN.search(self.text, self.position)
        if token is None:
            raise json.JSONDecodeError("The document ends too early", self.text, len(self.text))
        self.position = token.start()
        return token[0]

    def value(self) -> Any:
        self.peek()
        try:
            value, self.position = _DECODER.raw_decode(self.text, self.position)
        except (RecursionError, ValueError) as error:
            if isinstance(error, json.JSONDecodeError):
                raise
            raise json.JSONDecodeError("A value is too large", self.text, self.position) from error
        return value

    def array(self) -> list[tuple[int, Record]]:
        found, line, counted = [], 1, 0
        self.position += 1
        while self.peek() != "]":
            line += self.text.count("\n", counted, self.position)
            counted = self.position
            if isinstance(item := self.value(), dict):
                found.append((line, item))
        self.position += 1
        return found
