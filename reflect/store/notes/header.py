"""A Markdown note's YAML front matter: read with line numbers, and changed without touching the other lines."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from reflect.errors import InvalidInput
from reflect.model.fields import field_name

MAX_HEADER_CHARS = 200_000
MAX_DEPTH = 20
MAX_VALUES = 20_000
"""This and `MAX_HEADER_CHARS` also hold once aliases are expanded, which is what stops an alias bomb."""

_OPENING = re.compile(r"\A(?:[ \t]*\n)*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_LOOKS_LIKE_FIELDS = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*[\"']?[\w -]{1,40}[\"']?[ \t]*:")
_PLAIN = re.compile(r"[^\W_][\w ./@+()'-]*(?<! )|/[\w./@+-]*|\d{4}-\d\d-\d\dT[\d:]+Z")
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class BadHeader(InvalidInput):
    """A header that cannot be read, with the line of the file where that shows."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Document:
    """A Markdown file whose line endings are `\\n`."""

    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    """The line of each top-level field, by its clean name."""
    span: tuple[int, int] | None = None
    """Where the YAML stands in the text."""


def split(text: str) -> Document:
    """The header's fields and the body. Raises `BadHeader`."""
    if not (opening := _OPENING.match(text)):
        return Document(text)
    start, first_line = opening.end(), opening[0].count("\n") + 1
    closing = _CLOSING.search(text, start)
    source = text[start : closing.start() if closing else start + 2000]
    is_fields = _LOOKS_LIKE_FIELDS.match(source) or source.lstrip().startswith("{")
    if not is_fields and (not closing or re.search(r"(?m)^[^#\n]*[^#\s]", source)):
        return Document(text)  # A horizontal rule, not a header.
    if not closing:
        raise BadHeader("the header that opens here has no closing ---", first_line - 1)
    mapping = _compose(source, first_line)
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        line = first_line + key.start_mark.line
        if not isinstance(key, yaml.ScalarNode):
            raise BadHeader("a field's name must be plain text", line)
        if (name := field_name(key.value)) in lines:
            raise BadHeader(f"{key.value} is given twice, here and on line {lines[name]}", line)
        lines[name] = line
    return Document(text[closing.end() :], _Expander(first_line).value(mapping), lines, (start, closing.start()))


def _compose(source: str, first_line: int) -> yaml.MappingNode:
    if len(source) > MAX_HEADER_CHARS:
        raise BadHeader(f"the header is longer than {MAX_HEADER_CHARS:,} characters", first_line)
    try:
        if len(source) > 2000:  # Only a large header can nest deeply enough to overflow the C parser's stack.
            _check_depth(source, first_line)
        node = yaml.compose(source, _Loader)
    except yaml.YAMLError as error:
        mark, reason = getattr(error, "problem_mark", None), getattr(error, "problem", None) or str(error)
        hint = "; put a value that holds ': ' in quotes" if "mapping values" in reason else ""
        if mark and "\t" in "".join(source.split("\n")[mark.line : mark.line + 1]):
            hint = "; indent with spaces, not tabs"
        if "nesting depth" in reason:
            raise BadHeader(f"the header nests deeper than {MAX_DEPTH} levels", first_line) from error
        line = first_line + min(mark.line if mark else 0, source.count("\n") - 1)
        raise BadHeader(f"the header is not valid YAML: {' '.join(reason.split())}{hint}", line) from error
    if node is None:
        return yaml.MappingNode("", [])
    if not isinstance(node, yaml.MappingNode):
        raise BadHeader("the header must be lines of `name: value`, with a space after the colon", first_line)
    return node


def _check_depth(source: str, first_line: int) -> None:
    depth = 0
    for event in yaml.parse(source, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise BadHeader(f"the header nests deeper than {MAX_DEPTH} levels", first_line)


class _Expander:
    """Turns YAML nodes into plain values, within the limits however often aliases repeat them."""

    def __init__(self, line: int) -> None:
        self._line = line
        self._values = 0
        self._characters = 0

    def value(self, node: yaml.Node, depth: int = 0) -> Any:
        self._values += 1
        self._characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if depth > MAX_DEPTH:
            raise BadHeader(f"the header nests deeper than {MAX_DEPTH} levels", self._line)
        if self._values > MAX_VALUES or self._characters > MAX_HEADER_CHARS:
            message = f"the header holds over {MAX_VALUES:,} values or {MAX_HEADER_CHARS:,} characters"
            raise BadHeader(f"{message} once its aliases are expanded", self._line)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return {self._key(key, depth + 1): self.value(item, depth + 1) for key, item in node.value}
        return _scalar(node)

    def _key(self, node: yaml.Node, depth: int) -> str:
        value = self.value(node, depth)  # A template's `{{date}}` is a mapping whose key is a mapping.
        return str(node.value if isinstance(node, yaml.ScalarNode) else value)


def _scalar(node: yaml.Node) -> Any:
    text = str(node.value)
    if getattr(node, "style", None):
        return text
    if text in ("", "~", "null"):
        return None
    # Typed only where that loses nothing: `1.10`, `007` and `no` stay as they were written.
    if re.fullmatch(r"true|false|0|-?[1-9]\d{0,17}|-?(0|[1-9]\d{0,8})\.(\d{0,5}[1-9]|0)", text, re.ASCII):
        return json.loads(text)
    return text


def render(fields: Mapping[str, Any], body: str) -> str:
    """A new Markdown file."""
    return f"---\n{''.join(render_field(name, value) for name, value in fields.items())}---\n{body.strip()}\n"


def render_field(name: str, value: object, indent: str = "") -> str:
    """One line for a field, so that a change to it is one line. Guards and skill metadata get one for each part."""
    if isinstance(value, Mapping) and name in ("guard", "metadata") and not indent:
        return f"{name}:\n" + "".join(render_field(key, item, "  ") for key, item in value.items())
    return f"{indent}{name}: {_inline(value)}\n"


def _inline(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and "---" not in value and _reads_as_text(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    # YAML reads these as line breaks or refuses them, and the Agent Skills validator ends a header at any `---`.
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|-(?=--)", lambda char: f"\\u{ord(char[0]):04x}", quoted)


def _reads_as_text(value: str) -> bool:
    tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, value, (True, False))  # type: ignore[no-untyped-call]
    return str(tag).endswith(("str", "timestamp"))


def set_field(text: str, keys: tuple[str, ...], value: object | None) -> str:
    """The text with one field, or one part of a field, changed. None removes it."""
    document = split(text)
    if document.span is None:
        return text if value is None else f"---\n{render_field(keys[0], _nest(keys[1:], value))}---\n{text}"
    start, end = document.span
    source = text[start:end]
    mapping = _compose_with_places(source)
    if mapping.flow_style:
        raise InvalidInput("the header is written as one {…} mapping; write one field a line, or edit it by hand")
    try:
        edited = text[:start] + _set_in(source, mapping, keys, value, len(source)) + text[end:]
        after = split(edited)
        expected = _field_at(split(f"---\n{render_field(keys[0], _nest(keys[1:], value))}---\n").fields, keys)
        intact = _field_at(after.fields, keys) == expected and _all_but(after, keys[0]) == _all_but(document, keys[0])
    except (BadHeader, ValueError):
        intact = False
    if not intact:  # Anchors, aliases and rare layouts tie a field to the text around it.
        raise InvalidInput(f"{keys[0]} cannot be changed without disturbing the rest of the header", "Edit it by hand.")
    return edited


def _field_at(value: object, keys: tuple[str, ...]) -> object:
    for name in keys:
        parts = value if isinstance(value, dict) else {}
        value = next((item for key, item in parts.items() if field_name(key) == field_name(name)), None)
    return value


def _all_but(document: Document, name: str) -> tuple[dict[str, Any], str]:
    return {key: value for key, value in document.fields.items() if field_name(key) != field_name(name)}, document.body


def _compose_with_places(source: str) -> yaml.MappingNode:
    try:
        node = yaml.compose(source, yaml.SafeLoader)  # The Python parser's marks count characters on every platform.
    except yaml.YAMLError as error:
        # It takes a tab for a mistake where the C parser takes it for a space.
        if "\t" not in source:
            raise InvalidInput(f"the header cannot be changed: {' '.join(str(error).split())}") from error
        return _compose_with_places(source.replace("\t", " "))
    return node if isinstance(node, yaml.MappingNode) else yaml.MappingNode("", [])


def _set_in(source: str, mapping: yaml.MappingNode, keys: tuple[str, ...], value: object | None, end: int) -> str:
    indent = " " * mapping.value[0][0].start_mark.column if mapping.value else ""
    key, node = next((pair for pair in mapping.value if field_name(pair[0].value) == field_name(keys[0])), (None, None))
    if key is None or node is None:
        added = "" if value is None else render_field(keys[0], _nest(keys[1:], value), indent)
        return source[:end] + added + source[end:]
    last = max(_end_of(node), source.index(":", key.end_mark.index) + 1)
    line_start, line_end = source.rfind("\n", 0, key.start_mark.index) + 1, source.index("\n", last - 1) + 1
    if keys[1:] and isinstance(node, yaml.MappingNode):
        if not node.flow_style:
            return _set_in(source, node, keys[1:], value, line_end)
        parts = {field_name(name): item for name, item in _Expander(0).value(node).items()} | {keys[1]: value}
        inline = _inline({name: item for name, item in parts.items() if item is not None})
        return source[: node.start_mark.index] + inline + source[last:]
    if value is None:
        return source[:line_start] + source[line_end:]
    rendered = render_field(keys[0], _nest(keys[1:], value), indent)[len(indent) + len(keys[0]) :].removesuffix("\n")
    return source[: key.end_mark.index] + rendered + source[last - (source[last - 1] == "\n") :]


def _end_of(node: yaml.Node) -> int:
    """A block's own end mark lies at the next field, past any comments that belong to that one."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end_of(last[1] if isinstance(last, tuple) else last)
    return int(node.end_mark.index)


def _nest(keys: tuple[str, ...], value: object) -> object:
    return {keys[0]: _nest(keys[1:], value)} if keys else value
