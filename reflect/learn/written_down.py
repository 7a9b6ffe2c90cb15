"""What the person had the agent write down: the lines that it then added to a rule file or to its memory. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from reflect.guard.subject import Subject
from reflect.model.call import ToolCall
from reflect.model.outright import Wording
from reflect.text import markdown
from reflect.text.sentences import own_sentences
from reflect.text.strings import one_line
from reflect.text.words import fold

_RULE_FILE = re.compile(
    r"(?i)(?:^|[/\\])(?:(?:CLAUDE|AGENTS|GEMINI)(?:\.local|\.override)?\.md|\.cursorrules|copilot-instructions\.md"
    r"|\.(?:claude|cursor)[/\\]rules[/\\].+\.mdc?|\.clinerules(?:[/\\].+\.md)?"
    r"|\.(?:claude|gemini|codex|hermes)[/\\](?:.+[/\\])?memor(?:y|ies)[/\\][^/\\]+\.md)$"
)
_MAY_NAME_ONE = re.compile(r"(?i)(?:CLAUDE|AGENTS|GEMINI|MEMORY)\S*\.md|cursorrules")
_A_PLACE_FOR_RULES = r"(?:(?:claude|agents?|gemini)(?:\.local)?[. ]?md|cursor ?rules|memor(?:y|ies)|rules? files?)"
_ASKS_TO_REMEMBER = re.compile(
    r"(?<!\bi )(?<!n't )(?<!not )(?<!help me )\bremember\b|\bdon'?t forget\b|\bas an? (?:learning|lesson|rule)\b"
    r"|\b(?:make a note|note (?:this|that|it) down|write (?:this|that|it) down)\b|\ba memory\b"
    rf"|\b(?:add|put|save|store|record|note|document|capture|write)\b.{{0,60}}\b(?:to|in|into)\b.{{0,20}}{_A_PLACE_FOR_RULES}"
    rf"|\b(?:this|that|it)(?: \w+)? (?:to|in|into) (?:the |your |our )?{_A_PLACE_FOR_RULES}"
    rf"|{_A_PLACE_FOR_RULES},? (?:that|to (?:say|always|never)|so (?:that|you))\b|记住|記住|覚えて|기억해"
)
_NAMES_A_RULE_FILE = re.compile(_A_PLACE_FOR_RULES)
_ORDERS = re.compile(r"\b(?:always|never|must|do not|don't|should|avoid|prefer|instead of|only (?:when|if))\b(?!-)")
_LIMITS = re.compile(r"\b(?:except\w*|unless|but|instead|is (?:fine|ok|allowed))\b|^(?:only|use)\b")
_HEADER = re.compile(r"\A\s*---\n(.*?)\n---(?:\n|\Z)", re.DOTALL)
_FEEDBACK = re.compile(r"(?m)^\s*type:\s*feedback\s*$")
_MEMORY_FILE = re.compile(r"(?i)[/\\]memor(?:y|ies)[/\\]")
_FEEDBACK_FILE = re.compile(r"memory[/\\]feedback[^/\\]*$")
_DESCRIPTION = re.compile(r"(?m)^description:\s*([\"']?)(?P<text>.+?)\1\s*$")
_CODE = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```[^\n]*$|\Z)")
_INDEX_LINE = re.compile(r"\s*[-*]\s*\[[^\]]+\]\([^)]+\.md\)")
_EMPHASIS = re.compile(r"(?i)^(?:important|critical|note|rule|warning)(?: \w+ \w+)?:\s*")
_SHORT_TURN_CHARS = 400
_ASKING_TURN_CHARS = 1000
"""A turn that asks outright and names the file may first explain the rule. A longer one is a task brief."""
_FEW_WORDS_CHARS = 200
_MOST_LINES = 40
_MOST_LESSONS = 3
_LONGEST_LESSON = 600
_KEPT_CHARS = 3000
_OPENING_CHARS = 600
_ORDER_CHARS = 80
_SOON = 12
"""Calls. A memory that the agent writes deep into its own work is mostly about what it found, not what was said."""


@dataclass(frozen=True)
class Addition:
    """The lines that one call added to a rule file or a memory."""

    text: str
    soon: bool
    feedback: bool = False
    """It is a memory of the kind in which an agent keeps how the person wants it to work."""
    in_memory: bool = False


def additions(calls: Sequence[ToolCall]) -> tuple[Addition, ...]:
    """Of the calls that followed one turn. An index of memories, and a file that is written anew, are left out."""
    found = []
    for place, call in enumerate(calls):
        by_shell = Subject(call).writes if call.command and _MAY_NAME_ONE.search(call.command) else ()
        for path, added, removed, *_ in call.writes or by_shell:
            if not _RULE_FILE.search(path):
                continue
            old = set(removed.splitlines())
            new = [line for line in added.splitlines() if not line.strip() or line not in old]
            new = [line for line in new if not _INDEX_LINE.match(line)]
            if 0 < sum(bool(line.strip()) for line in new) <= _MOST_LINES:
                text = "\n".join(new).strip()[:_KEPT_CHARS]
                feedback = bool(_FEEDBACK_FILE.search(path) or (text.startswith("---") and _FEEDBACK.search(text)))
                found.append(Addition(text, place < _SOON, feedback, in_memory=bool(_MEMORY_FILE.search(path))))
    return tuple(dict.fromkeys(found))


def written_down(turn: str, added: Sequence[Addition]) -> list[Wording]:
    """The lessons among what was added. The agent's words count only where the person's turn called for them."""
    if not added:
        return []
    own = " ".join(own_sentences(turn))
    asked, named = bool(_ASKS_TO_REMEMBER.search(fold(own))), bool(_NAMES_A_RULE_FILE.search(fold(own)))
    if len(own) > (_ASKING_TURN_CHARS if asked and named else _SHORT_TURN_CHARS):
        return []
    in_rule_files: list[str] = []
    in_memory: list[str] = []
    for addition in added:
        found = in_memory if addition.in_memory else in_rule_files
        found += _of_addition(addition, own, asked=asked, named=named)
    # An agent that writes to both says the same thing twice, in other words.
    lessons = list(dict.fromkeys(map(_without_reasons, in_rule_files or in_memory)))
    lessons = [lesson for lesson in lessons if len(lesson) <= _LONGEST_LESSON]
    return [Wording(turn, lesson) for lesson in lessons] if len(lessons) <= _MOST_LESSONS else []


def _of_addition(addition: Addition, turn: str, *, asked: bool, named: bool) -> list[str]:
    header = _HEADER.match(addition.text)
    called_for = asked or (addition.feedback and _answers(turn, addition))
    if header:
        return _of_memory(header[1], addition.text[header.end() :]) if called_for else []
    if addition.feedback and called_for:
        return list(_blocks(addition.text))[:1]
    return _of_rule_file(addition.text, asked=asked) if asked or named else []


def gist(added: Sequence[Addition]) -> str:
    """The additions in a line, for a judge."""
    parts = []
    for addition in added:
        header = _HEADER.match(addition.text)
        described = header and _DESCRIPTION.search(header[1])
        parts.append(described["text"] if described else _CODE.sub("", addition.text))
    return one_line(" ".join(parts).replace("**", ""))


def _without_reasons(lesson: str) -> str:
    """Of a long paragraph, the first sentence and those that give an order or an exception."""
    if len(lesson) <= _FEW_WORDS_CHARS or "\n" in lesson:
        return lesson
    first, *rest = re.split(r"(?<=[.!?])\s+(?=[A-Z])", lesson)
    kept = (sentence for sentence in rest if _ORDERS.search(fold(sentence)) or _LIMITS.search(fold(sentence)))
    return " ".join([first, *kept]).removesuffix(".")


def _answers(turn: str, addition: Addition) -> bool:
    """Whether a memory is about what the person has just said."""
    from reflect.learn.ranking.terms import terms  # With numpy, which a session's start has no time for.

    said = set(terms(turn))
    shared = len(said & set(terms(addition.text[:_OPENING_CHARS] if not addition.soon else addition.text)))
    return len(turn.split()) > 4 and shared >= (min(2, len(said)) if addition.soon else max(2, 0.6 * len(said)))


def _of_memory(header: str, body: str) -> list[str]:
    """Its first paragraph if that is a rule in few words, and else the line that describes it."""
    first, described = next(_blocks(body), ""), _DESCRIPTION.search(header)
    if first and (not described or (len(first) <= _FEW_WORDS_CHARS and _ORDERS.search(fold(first)))):
        return [first]
    return [_plain(described["text"])] if described else []


def _of_rule_file(text: str, *, asked: bool) -> list[str]:
    """A few lines are each a lesson. A longer section has one: the first paragraph that gives an order."""
    blocks = list(_blocks(text))
    # An order comes early in its paragraph. Further down, such a word is part of a description.
    orders = [block for block in blocks if _ORDERS.search(fold(block)[:_ORDER_CHARS])]
    if len(blocks) <= _MOST_LESSONS and not text.startswith("#"):
        return orders or (blocks if asked else [])
    return (orders or (blocks if asked else []))[:1]


def _blocks(text: str) -> Iterator[str]:
    """Paragraphs and list items, each on one line. A paragraph that ends in a colon keeps its list."""
    lead = ""
    blocks = markdown.blocks(markdown.without_comments(text))
    for is_list, group in groupby(blocks, key=lambda block: block.kind == "item"):
        if is_list:
            items = [_plain(words) for item in group for words in _words_in(item)]
            if lead:
                yield "\n- ".join([lead, *items])
            else:
                yield from filter(None, items)
            lead = ""
            continue
        for block in group:
            if block.kind not in ("paragraph", "quote") or block.source.lstrip().startswith("|"):
                continue
            paragraph = _plain(block.words or block.source)
            lead = paragraph if paragraph.endswith(":") else ""
            if paragraph and not lead:
                yield paragraph


def _words_in(block: markdown.Block) -> Iterator[str]:
    """Its own words, and then those of the items and paragraphs that are nested in it."""
    if block.words:
        yield block.words
    for child in block.children:
        yield from _words_in(child)


def _plain(text: str) -> str:
    return _EMPHASIS.sub("", one_line(text.replace("**", ""))).removesuffix(".")
