"""A word of a parsed script as the program would receive it. What is only known at run time stays as written."""

import re
from collections.abc import Mapping

from tree_sitter import Node

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_LONGEST_VALUE = 4096


def source(node: Node) -> str:
    """The node's text as it was written."""
    return (node.text or b"").decode(errors="replace")


def word_value(node: Node, variables: Mapping[str, str]) -> str:
    """The word without its quotes, and with the known variables filled in."""
    text = source(node)
    match node.type:
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return unescape(text[2:-1])
        case "string":
            return _double_quoted(text[1:-1], variables)
        case "concatenation" | "command_name" | "translated_string":
            return "".join(word_value(child, variables) for child in node.children)
        case "simple_expansion" | "expansion":
            return variables.get(text.strip("${}"), text)
        case "word" if "\\" in text and not re.match(r"[A-Za-z]:\\|\.\.?\\|\w[\w.-]*\\\w+[\\.]", text):
            # Backslashes are escapes, except in what looks like a Windows path.
            return re.sub(r"(?s)\\(.)", r"\1", text)
        case _:
            return text


def word_values(node: Node, variables: Mapping[str, str]) -> list[str]:
    """An unquoted variable may hold several words."""
    node = node.children[0] if node.type == "command_name" and node.child_count == 1 else node
    value = word_value(node, variables)
    return value.split() if node.type in ("simple_expansion", "expansion") else [value]


def assign(node: Node, variables: dict[str, str]) -> None:
    """Applies an assignment to `variables`. After `+=` or a very long value, the variable is unknown."""
    name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if name is not None:
        text = word_value(value, variables) if value is not None else ""
        if len(text) > _LONGEST_VALUE or "+=" in source(node)[: len(source(name)) + 2]:
            variables.pop(source(name), None)
        else:
            variables[source(name)] = text


def unescape(text: str) -> str:
    """Resolves the backslash escapes of `$'…'`, `echo -e` and `printf`."""
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)


def _double_quoted(text: str, variables: Mapping[str, str]) -> str:
    if "\\" not in text and "$" not in text:
        return text

    def replace(part: re.Match[str]) -> str:
        return part[1].strip("\n") if part[1] else variables.get(part[2] or part[3], part[0])

    return re.sub(r'\\([$`"\\\n])|\$(\w+)|\$\{(\w+)\}', replace, text)
