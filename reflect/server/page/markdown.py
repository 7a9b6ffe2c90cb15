"""Markdown as a tree of plain elements. No HTML is ever made of a note, so none can be run."""

from collections.abc import Iterable
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Node = str | dict[str, Any]
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_LINKS = ("http://", "https://", "mailto:")


def tree(text: str) -> list[Node]:
    """Each node is text, or a `tag` with `children` and perhaps `href` or `start`."""
    try:
        return _nodes(SyntaxTreeNode(_PARSER.parse(text)).children)
    except RecursionError:  # Hundreds of nested emphases.
        return [{"tag": "pre", "children": [text]}]


def _nodes(nodes: Iterable[SyntaxTreeNode]) -> list[Node]:
    return [made for node in nodes for made in _node(node)]


def _node(node: SyntaxTreeNode) -> list[Node]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return ["\n"]
        case "code_inline":
            return [{"tag": "code", "children": [node.content]}]
        case "fence" | "code_block":
            return [{"tag": "pre", "children": [node.content]}]
        case "image":
            return _link(str(node.attrs["src"]), [f"[image: {node.content}]" if node.content else "[image]"])
        case "link":
            return _link(str(node.attrs["href"]), _nodes(node.children))
    if node.type == "inline" or node.hidden:
        return _nodes(node.children)
    start = {"start": node.attrs["start"]} if "start" in node.attrs else {}
    return [{"tag": node.tag, **start, "children": _nodes(node.children)}]


def _link(address: str, children: list[Node]) -> list[Node]:
    if address.lower().startswith(_LINKS):
        return [{"tag": "a", "href": address, "children": children}]
    return [*children, f" ({address[:200]})"] if address else children
