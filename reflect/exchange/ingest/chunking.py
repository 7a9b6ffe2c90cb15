"""Cuts a document at its headings, and code at its definitions. Pure."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflect.text.chunks import pieces, sections
from reflect.text.strings import one_line

CHUNK_CHARS = 2000
_PROSE = ("md", "markdown", "mdx", "mdc", "rst", "txt", "adoc", "")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*(?:\n|\Z)", re.DOTALL)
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
    if language in _PROSE and not text.startswith("#!"):
        found = [Chunk(part.trail, piece) for part in prose(text) for piece in pieces(part.text, CHUNK_CHARS)]
    else:
        found = [
            Chunk(part.trail, _fenced(piece, language))
            for part in _code(text, language)
            for piece in ([part.text.strip("\n")] if len(part.text) <= CHUNK_CHARS else pieces(part.text, CHUNK_CHARS))
            if piece.strip()
        ]
    if found and found[0].trail:
        names = dict.fromkeys(name for chunk in found for name in chunk.trail[:2])
        found.insert(0, Chunk((), one_line(f"Contents: {', '.join(names)}", 400)))
    return found


def prose(text: str) -> Iterator[Chunk]:
    """Markdown or reStructuredText by section, without its front matter."""
    text = _UNDERLINED.sub(lambda match: f"{'#' * ('=-~^'.index(match[2]) + 1)} {match[1]}", without_header(text))
    return (Chunk(section.headings, section.text) for section in sections(text))


def without_header(text: str) -> str:
    """The text after its YAML front matter."""
    return _FRONT_MATTER.sub("", text)


def _fenced(code: str, language: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
    return f"{fence}{language if language.isalnum() else ''}\n{code}\n{fence}"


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
            yield from _definitions(node.body, (*above, node.name)) if isinstance(node, ast.ClassDef) else ()
            after_one = True
        elif after_one:
            yield node.lineno - 1, above
            after_one = False


def _starts_by_look(lines: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    outer: tuple[str, ...] = ()
    for number, line in enumerate(lines):
        if len(line) <= 200 and (found := _DEFINITION.match(line)):
            name = found["keyword"] or found["value"] or found["call"]
            outer = outer if found["indent"] else (name,)
            yield number, (*outer, name) if found["indent"] else outer
