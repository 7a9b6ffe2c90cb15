"""An agent's message as lines that stay text in an episode: without headings, quotes, fences or ornaments. Pure."""

import re
from collections.abc import Iterator

from reflect.model.episode import GAP, leaves_open
from reflect.text.sentences import split_sentences
from reflect.text.strings import one_line, printable, shorten

_CODE_LINES = 3
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*$")
_ORNAMENT = re.compile(r"[\W_]*|\W*★ Insight\W*")
_BLOCK_MARKS = re.compile(r"^(?:#{1,6}\s+|>\s*|<{7}\s*|[`~]{3,}\s*)+")
_BULLET = re.compile(r"^(?:[-*+•]\s+)+")
_BOLD = re.compile(r"(?<![\w*/])\*\*(?=[^\s*/])(.+?)(?<=[^\s/])\*\*(?![*/])")
_PRIVATE_TAG = re.compile(r"(?i)<(\s*[/\\]?\s*private\s*)>")
_NARRATION = re.compile(
    r"(?i)(?:(?:now|next|first|then|so|ok|okay|good|great|perfect)\W+)?(?:let me|let's|i'll|i will|i need to)\b"
    r"|(?:perfect|great|good|excellent|done|all done)\W*$"
)


def plain_lines(message: str) -> list[str]:
    """One line for each paragraph, item or row. Long code goes, since the repository has it."""
    lines = []
    for line in _without_long_code(printable(message).splitlines()):
        if _ORNAMENT.fullmatch(line) and line != GAP:
            continue
        line = inert(_BOLD.sub(r"\1", one_line(line)))
        is_item = bool(_BULLET.match(line)) or line.startswith("|")
        if line.startswith("|"):
            line = " · ".join(filter(None, (cell.strip() for cell in line.split("|"))))
        while (bare := _BLOCK_MARKS.sub("", _BULLET.sub("", line))) != line:
            line = bare
        if line:
            lines.append(f"- {line}" if is_item else line)
    return lines


def inert(line: str) -> str:
    """Its private passages are gone by now. A tag that is left is a word, and must not pair with one elsewhere."""
    return _PRIVATE_TAG.sub(r"‹\1›", line)


def _without_long_code(lines: list[str]) -> Iterator[str]:
    fence, code = "", list[str]()
    for line in lines:
        mark = _FENCE.match(line)
        if not fence and mark:
            fence, code = mark[1], []
        elif fence and mark and mark[1].startswith(fence):
            yield from code if len(code) <= _CODE_LINES else [*code[:_CODE_LINES], GAP]
            fence = ""
        elif fence and line.strip():
            code.append(line)
        elif not fence:
            yield line
    if fence:  # Never closed, so it may be the cut in a long message that took the end of it.
        yield from code


def without_narration(lines: list[str]) -> list[str]:
    """Without the sentences that only say what the agent is about to do."""
    kept = (" ".join(each for each in split_sentences(line) if not _NARRATION.match(each)) for line in lines)
    return list(filter(None, kept))


def within(lines: list[str], limit: int) -> list[str]:
    """The start of a message and, where its last lines leave something open, those too."""
    if sum(len(line) + 1 for line in lines) <= limit:
        return lines
    start_of_ending = max(len(lines) - 4, 1)
    ending = [shorten(line, limit // 5) for line in lines[start_of_ending:] if leaves_open(line)][-2:]
    room, kept = limit - sum(map(len, ending)), list[str]()
    for line in lines[:start_of_ending] if ending else lines:
        if len(line) > room:
            kept += [shorten(line, room)] if room > 100 or not kept else []
            break
        kept.append(line)
        room -= len(line) + 1
    return [*kept, *ending] if kept[-1].endswith(("…", GAP)) else [*kept, GAP, *ending]
