"""Reads Markdown's headings, paragraphs, list items and fences, with their lines, and writes quotes and code.

Text to read must have `\\n` for every line ending. Lines are counted from 1.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from reflect.text.strings import one_line, printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.tree import SyntaxTreeNode

Kind = Literal["heading", "paragraph", "item", "code", "quote", "table", "comment", "rule"]

_KINDS: dict[str, Kind] = {
    "heading": "heading",
    "paragraph": "paragraph",
    "list_item": "item",
    "fence": "code",
    "code_block": "code",
    "blockquote": "quote",
    "table": "table",
    "html_block": "comment",
    "hr": "rule",
}
_TYPED_BULLET = re.compile(r"(?m)^([ \t]*)•(?=[ \t])")
_PASTED_MARKER = re.compile(r"(?m)^[ \t\xa0]*+(?:[-*+•]|\d{1,9}[.)]|#{1,6})[ \xa0]++")
"""Word and web pages put no-break spaces around a bullet."""
_CLOSED_FENCE = re.compile(r" {0,3}(`{3,}+|~{3,}+).*\n {0,3}\1[`~]*[ \t]*", re.DOTALL)
_LONGEST_HEADING = 500
# People also type `---` straight under a paragraph to end it, which CommonMark takes for an underline.
_UNDERLINED_TITLE = re.compile(r"[^\n*][^\n]{0,200}(?<!\.)")


class Block(NamedTuple):
    """One part of a document. A list is not a block: its items stand in its place."""

    kind: Kind
    line: int
    last_line: int
    source: str
    """Its lines as they are written, with those of its children."""
    words: str = ""
    """The text of a heading or a paragraph, or an item's first paragraph, without markers."""
    children: tuple["Block", ...] = ()
    """What an item holds after its first paragraph, such as nested items and code."""
    level: int = 0
    """Of a heading."""


class Section(NamedTuple):
    """What stands under one heading, up to the next of any level."""

    headings: tuple[str, ...]
    """Its own heading last, after those that it stands under. Empty for text above the first."""
    line: int
    """Of its heading."""
    text: str
    """Without the heading."""
    blocks: tuple[Block, ...]


def blocks(markdown: str) -> list[Block]:
    """The top-level blocks, in order."""
    from markdown_it.tree import SyntaxTreeNode

    plain = markdown
    if "\xa0" in plain:
        plain = _PASTED_MARKER.sub(lambda marker: marker[0].replace("\xa0", " "), plain)
    tokens = _parser().parse(_TYPED_BULLET.sub(r"\1-", plain), {"last_comment_end": markdown.rfind("-->")})
    return _blocks_of(SyntaxTreeNode(tokens).children, markdown.split("\n"))


def sections(markdown: str) -> Iterator[Section]:
    """The document cut at its headings, in order."""
    lines = markdown.split("\n")
    groups: list[tuple[Block | None, list[Block]]] = [(None, [])]
    for block in blocks(markdown):
        if block.kind == "heading":
            groups.append((block, []))
        else:
            groups[-1][1].append(block)
    ends = [heading.line - 1 for heading, _ in groups if heading] + [len(lines)]
    trail: list[Block] = []
    for (heading, body), end in zip(groups, ends, strict=True):
        if heading:
            trail = [above for above in trail if above.level < heading.level] + [heading]
            text = "\n".join(lines[heading.last_line : end]).strip("\n")
            yield Section(tuple(above.words for above in trail), heading.line, text, tuple(body))
        elif body:
            yield Section((), 1, "\n".join(lines[:end]).strip("\n"), tuple(body))


def without_comments(markdown: str) -> str:
    """With blank lines in place of the HTML comments that start a line, so that other lines keep their numbers."""
    if "<!--" not in markdown:
        return markdown
    lines = markdown.split("\n")
    for block in blocks(markdown):
        if block.kind == "comment":
            after = block.source.partition("-->")[2]
            lines[block.line - 1 : block.last_line] = [""] * (block.last_line - block.line) + [after.strip()]
    return "\n".join(lines)


def block_quote(text: str) -> str:
    """Every line quoted, so that none can pass for a heading, a header or a conflict marker."""
    return "\n".join(f"> {line}".rstrip() for line in printable(text).strip().splitlines())


def quoted_words(passage: str) -> str:
    """Only what the person typed: the rest of an episode is ours, or about the agent."""
    return " ".join(line[1:].strip() for line in passage.splitlines() if line.startswith(">")).strip()


def code_span(text: str, limit: int = 120) -> str:
    """One line of Markdown code, whatever backticks it holds."""
    line = one_line(text, limit)
    fence = "`" * (_most_backticks(line) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def mask_fences(markdown: str) -> str:
    """With spaces in place of each closed code fence, so that every other character keeps its place."""
    lines = markdown.split("\n")
    for block in blocks(markdown.replace("\r", " ")):
        if block.kind == "code" and _CLOSED_FENCE.fullmatch(block.source):
            for place in range(block.line - 1, block.last_line):
                lines[place] = " " * len(lines[place])
    return "\n".join(lines)


def fenced(code: str, language: str = "") -> str:
    """A block of code, whatever backticks it holds."""
    fence = "`" * max(3, _most_backticks(code) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Without the rule for link references, their lines are paragraphs, and so belong to a block.
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference"])
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def _comment(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """Only a closed comment is an HTML block. Rule files put tags such as `<rules>` around ordinary Markdown."""
    from markdown_it.rules_block import html_block

    place = state.bMarks[start] + state.tShift[start]
    is_comment = state.src.startswith("<!--", place) and place < state.env["last_comment_end"]
    return is_comment and html_block(state, start, end, silent)


def _blocks_of(nodes: Sequence["SyntaxTreeNode"], lines: Sequence[str]) -> list[Block]:
    found: list[Block] = []
    for node in nodes:
        if node.type not in ("bullet_list", "ordered_list"):
            found.append(_block(node, lines))
            continue
        before = found[-1] if found else None
        for item in (_block(child, lines) for child in node.children):
            if before and before.kind == "item" and _indent(item) >= _indent(before) + 2:
                # Two spaces under `1.` are too few for CommonMark, but the person meant a nested list.
                source = "\n".join(lines[before.line - 1 : item.last_line])
                before = before._replace(last_line=item.last_line, source=source, children=(*before.children, item))
                found[-1] = before
            else:
                found.append(item)
                before = None
    return found


def _indent(block: Block) -> int:
    return len(block.source) - len(block.source.lstrip(" "))


def _block(node: "SyntaxTreeNode", lines: Sequence[str]) -> Block:
    assert node.map
    start, end = node.map
    while end > start + 1 and not lines[end - 1].strip():
        end -= 1
    block = Block(_KINDS[node.type], start + 1, end, "\n".join(lines[start:end]))
    if block.kind == "item":
        inside = _blocks_of(node.children, lines)
        if inside and inside[0].kind in ("paragraph", "heading"):
            return block._replace(words=inside[0].words, children=tuple(inside[1:]))
        return block._replace(children=tuple(inside))
    if block.kind not in ("heading", "paragraph"):
        return block
    words = node.children[0].content
    if block.kind == "heading" and _is_title(words, node.markup):
        return block._replace(words=words, level=int(node.tag[1]))
    return block._replace(kind="paragraph", words=words)


def _is_title(words: str, markup: str) -> bool:
    if markup.startswith("#"):
        return 0 < len(words) <= _LONGEST_HEADING
    return bool(_UNDERLINED_TITLE.fullmatch(words))
