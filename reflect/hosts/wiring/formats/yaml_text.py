"""YAML, edited in whole lines. A collection in flow style is written out again as a block."""

from typing import Any

import yaml

from reflect.hosts.wiring.formats import Edit, newline_of, value_at


def parse(text: str) -> Any:
    try:
        data = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"{error.problem}: line {error.problem_mark.line + 1 if error.problem_mark else 1}") from error
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
    return {} if data is None else data


def rewrite(text: str, edit: Edit) -> str:
    node = yaml.compose(text, yaml.SafeLoader)
    if node is None or isinstance(node, yaml.ScalarNode):
        return _splice(text, len(text), len(text), _render(edit.result, 0))
    if not _is_block(node):
        return _splice(text, node.start_mark.index, _line_end(text, node), _render(edit.result, 0))
    for depth, key in enumerate(edit.keys, start=1):
        first, child = _entries(node).get(key, (None, None))
        last_step = depth == len(edit.keys)
        if last_step or not _is_block(child):
            break
        node = child
    end = _line_end(text, child or node)
    start = text.rfind("\n", 0, first.start_mark.index) + 1 if first else end
    if last_step and edit.value is None:
        return text[:start] + text[end:]
    value = value_at(edit.result, edit.keys[:depth])
    entry = [value] if isinstance(node, yaml.SequenceNode) else {key: value}
    return _splice(text, start, end, _render(entry, node.start_mark.column))


def _is_block(node: object) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _entries(node: Any) -> dict[str | int, tuple[Any, Any]]:
    """For each key or index, the node that begins its entry and the node of its value."""
    if isinstance(node, yaml.SequenceNode):
        return {index: (item, item) for index, item in enumerate(node.value)}
    return {key.value: (key, value) for key, value in node.value}


def _line_end(text: str, node: Any) -> int:
    """A block's own end mark lies past the comments that follow it, so go by the last value inside it."""
    if _is_block(node):
        return max(_line_end(text, part) for entry in _entries(node).values() for part in entry)
    return text.find("\n", node.end_mark.index - 1) + 1 or len(text)


def _render(value: object, column: int) -> str:
    lines = yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=10_000).splitlines(keepends=True)
    return "".join(" " * column + line for line in lines)


def _splice(text: str, start: int, end: int, lines: str) -> str:
    gap = "\n" if start and text[start - 1] != "\n" else ""
    return text[:start] + (gap + lines).replace("\n", newline_of(text)) + text[end:]
