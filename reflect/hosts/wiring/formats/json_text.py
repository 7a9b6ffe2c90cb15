"""JSON, with the comments and trailing commas that people put in their settings."""

import json
import re
from typing import Any, NamedTuple

from reflect.hosts.wiring.formats import Edit, newline_of

COMMENTS = "comments"
BYTE_ORDER_MARK = "a byte order mark"

_STRING = r'("[^"\\\n]*(?:\\.[^"\\\n]*)*")'
_COMMENT = re.compile(_STRING + r"|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")
_GAP = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class _Container(NamedTuple):
    open: int
    members: list[_Member]
    close: int


def parse(text: str) -> Any:
    plain = _blank(_TRAILING_COMMA, _blank(_COMMENT, text))
    return json.loads(plain) if plain.strip() else {}


def departures(text: str) -> list[str]:
    """What the text holds that JSON does not allow."""
    code = _blank(_COMMENT, text)
    present = {COMMENTS: code != text, "trailing commas": _blank(_TRAILING_COMMA, code) != code}
    return [departure for departure, found in present.items() if found]


def rewrite(text: str, edit: Edit) -> str:
    if not _blank(_COMMENT, text).strip():
        text += (newline_of(text) if text[-1:].strip() else "") + "{}" + newline_of(text)
    code = _blank(_COMMENT, text)
    plain = _blank(_TRAILING_COMMA, code)
    position = plain.index("{")
    for key in edit.keys:
        container = _container(plain, position)
        member = {member.key: member for member in container.members}.get(key)
        position = member.value if member else -1
    if member is None:
        return _insert(text, code, container, edit)
    if edit.value is None:
        return _remove(text, code, container, member)
    return text[: member.value] + _render(edit.value, text, _indent(text, member.start)) + text[member.end :]


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of the matches outside strings, so that positions and line numbers stay true."""
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _container(plain: str, start: int) -> _Container:
    def skip(position: int) -> int:
        gap = _GAP.match(plain, position)
        return gap.end() if gap else position

    members: list[_Member] = []
    decode = json.JSONDecoder().raw_decode
    position = skip(start + 1)
    while plain[position] not in "}]":
        key, after_key = decode(plain, position) if plain[start] == "{" else (len(members), position)
        end = decode(plain, skip(after_key))[1]
        members.append(_Member(key, position, skip(after_key), end))
        position = skip(end)
    return _Container(start, members, position)


def _indent(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _step(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _render(value: object, text: str, indent: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", newline_of(text) + indent)


def _insert(text: str, code: str, container: _Container, edit: Edit) -> str:
    start, members, close = container
    newline, outer = newline_of(text), _indent(text, start)
    name = f"{json.dumps(edit.keys[-1])}: " if text[start] == "{" else ""
    end = len(text[:close].rstrip())  # After any comment on the last member.
    if members and "\n" not in text[start:close]:
        entry = " " + name + json.dumps(edit.value, ensure_ascii=False)
    else:
        own_lines = members and "\n" in text[start : members[0].start]
        indent = _indent(text, members[0].start) if own_lines else outer + _step(text)
        entry = newline + indent + name + _render(edit.value, text, indent)
    if not members:
        return text[:end] + entry + ("" if "\n" in text[end:close] else newline + outer) + text[end:]
    last = members[-1].end
    if "," in code[last:close]:
        return text[:end] + entry + "," + text[end:]
    return text[:last] + "," + text[last:end] + entry + text[end:]


def _remove(text: str, code: str, container: _Container, member: _Member) -> str:
    before, after = text[: member.start], text[member.end :]
    if comma := re.match(r"\s*,", code[member.end :]):
        after = after[: comma.end() - 1] + after[comma.end() :]
    elif member != container.members[0]:
        previous = code.rindex(",", 0, member.start)
        before = before[:previous] + before[previous + 1 :]
    if not before[container.open + 1 :].strip() and after.lstrip().startswith(("}", "]")):
        return before.rstrip() + after.lstrip()
    if container.open + 1 == member.start:
        return before + after.lstrip(" ")
    # Joining two lines is safe unless code would land behind a line comment.
    if after.lstrip(" \t").startswith(("\r", "\n")) or "//" not in before.rstrip().rpartition("\n")[2]:
        return before.rstrip() + after
    return before + after
