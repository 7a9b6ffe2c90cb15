"""Cuts a document at its headings, and code at its definitions. Pure."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflect.text.front_matter import read_front_matter
from reflect.text.markdown import fenced, sections
from reflect.text.strings import one_line, pieces

CHUNK_CHARS = 2000
_MARKDOWN = ("md", "markdown", "mdx", "mdc")
_PROSE = (*_MARKDOWN, "rst", "txt", "adoc", "")
_UNDERLINED = re.compile(r"(?m)(?:\A|(?<=\n\n))(?:[=~^-]{3,}\n)?([^\s#>|*`-].{0,200})\n([=~^-])\2{2,}[ \t]*$")
_DEFINITION = re.compile(
    r"""(?x)(?P<indent>[ \t]{0,4})(?:
    (?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async|unsafe|open
        |data|sealed|override|suspend)\s+)*
    (?:(?:def|class|module|function\*?|fn|fun|interface|struct|enum|trait|impl|object|record)\s+
        |func\s+(?:\([^)]*\)\s*)?)(?P<keyword>[\w$.]+)
    |(?<![ \t])(?:export\s+)?
        (?:type\s+|(?:const|let)\s+(?=[\w$]+[^=]*=\s*(?:async\s*)?(?:\(|function)))(?P<value>[\w$]+)
    |(?!(?:if|for|while|switch|catch|else|return|new|do)\b)(?:[\w<>\[\],*&:]+[ \t]+){0,6}\*?(?P<call>[\w:]+)
        \s*\([^;]*\)[^;={(]*\{\s*$)"""
)
_LEADS_IN = re.compile(r"\s*(?://|#|/\*|\*|@|--)")


class Chunk(NamedTuple):
    """A piece of a document, small enough to be one note."""

    trail: tuple[str, ...]
    """Its heading or name last, after those that it stands under. Empty for the document itself."""
    text: str


def chunks(name: str, text: str) -> list[Chunk]:
    """The first stands for the whole document: it is its opening, or else its table of contents."""
    language = name.rpartition(".")[2].lower() if "." in name else ""
    is_prose = language in _PROSE and not text.startswith("#!")
    found = list(_prose_chunks(text, language) if is_prose else _code_chunks(text, language))
    if found and found[0].trail:
        names = dict.fromkeys(name for chunk in found for name in chunk.trail[:2])
        found.insert(0, Chunk((), one_line(f"Contents: {', '.join(names)}", 400)))
    return found


def _prose_chunks(text: str, language: str) -> Iterator[Chunk]:
    """By section, without the front matter."""
    text = read_front_matter(text).body
    if language not in _MARKDOWN:  # reStructuredText has more kinds of underline than Markdown.
        text = _UNDERLINED.sub(lambda match: f"{'#' * ('=-~^'.index(match[2]) + 1)} {match[1]}", text)
    for section in sections(text):
        for piece in pieces(section.text, CHUNK_CHARS):
            yield Chunk(section.headings, piece)


def _code_chunks(text: str, language: str) -> Iterator[Chunk]:
    label = language if language.isalnum() else ""
    for part in _code(text, language):
        if len(part.text) > CHUNK_CHARS:
            for piece in pieces(part.text, CHUNK_CHARS):
                yield Chunk(part.trail, fenced(piece, label))
        elif part.text.strip():
            yield Chunk(part.trail, fenced(part.text.strip("\n"), label))


def _code(text: str, language: str) -> Iterator[Chunk]:
    lines = text.split("\n")
    starts = (_python_starts(text) if language in ("py", "pyi") else None) or dict(_starts_by_look(lines))
    cuts: dict[int, tuple[str, ...]] = {0: ()}
    for start, trail in sorted(starts.items()):
        while start and _LEADS_IN.match(lines[start - 1]) and start - 1 not in starts:
            start -= 1  # The comment above a definition belongs to it.
        cuts[start] = trail
    places = sorted(cuts)
    for start, end in zip(places, [*places[1:], len(lines)], strict=True):
        yield Chunk(cuts[start], "\n".join(lines[start:end]))


def _python_starts(text: str) -> dict[int, tuple[str, ...]] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return dict(_definitions(ast.parse(text).body, ())) or {0: ()}
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _definitions(body: Sequence[ast.stmt], above: tuple[str, ...]) -> Iterator[tuple[int, tuple[str, ...]]]:
    after_one = False
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield min([node.lineno, *(each.lineno for each in node.decorator_list)]) - 1, (*above, node.name)
            if isinstance(node, ast.ClassDef):
                yield from _definitions(node.body, (*above, node.name))
            after_one = True
        elif after_one:
            yield node.lineno - 1, above
            after_one = False


def _starts_by_look(lines: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    outer: tuple[str, ...] = ()
    for number, line in enumerate(lines):
        if len(line) <= 200 and (found := _DEFINITION.match(line)):
            name = found["keyword"] or found["value"] or found["call"]
            if found["indent"]:
                yield number, (*outer, name)
            else:
                outer = (name,)
                yield number, outer
