"""Cuts a rule file's Markdown into rules, each with the headings and the label that govern it. Pure."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflect.text.markdown import Block, Section, blocks, sections
from reflect.text.strings import one_line

Kind = Literal["prose", "heading", "row", "command", "group"]

_BOLD_LABEL = re.compile(r"(?:\W{1,3} )?(\*\*|__)[^*\n]{1,80}(?<![.!])\1")
TAG_LINE = re.compile(r"(?m)^[ \t]*</?[\w-]+(?: [^<>\n]*)?>[ \t]*$")
_NUMBERED = re.compile(r"\s*\d+[.)]")
_CHECKBOX = re.compile(r"\[[ xX]\] ")
_QUOTE_MARK = re.compile(r"(?m)^[ \t]*> ?")
_SAYS_NOTHING = re.compile(
    r"(?:@\S++\s*)+|\[[^\]]*\]\([^):]+\.md\)(?:\s*[-–—:].*)?|\W*|_?\(?(?:none|empty)(?: yet)?\)?_?\.?", re.IGNORECASE
)
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})[ \t]*(\w*)")
_SHELLS = ("", "bash", "sh", "shell", "zsh", "fish", "console", "terminal", "powershell", "pwsh", "text")
_COMMAND_LINE = re.compile(r"\s*(?:\$ )?((?:[A-Za-z]|\./)[^│├└─]*)")
_CELL_BREAK = re.compile(r"(?<!\\)\|")
_ORDERS = re.compile(r"(?i)\b(?:never|always|must|do not|don'?t)\b")
_FEWEST_WORDS_OF_A_RULE = 3
_LONGEST_CAPTION = 8
_STOPS = (".", "!", "?", "。")


class Rule(NamedTuple):
    """A list item, a paragraph, a table's row or a line of commands, with what belongs to it."""

    kind: Kind
    """A `group` is a label, a numbered list, a table or some code, and says nothing without its parts."""
    line: int
    end_line: int
    """The last of its own words. Its steps and its code go on to `last_line`."""
    last_line: int
    words: str
    """On one line, without its bullet."""
    headings: tuple[str, ...] = ()
    """The nearest last."""
    labels: tuple[str, ...] = ()
    """The words that lead into it, such as "Before a commit:". The nearest last."""
    steps: tuple["Rule", ...] = ()

    def statements(self) -> Iterator["Rule"]:
        """Itself and its steps at any depth, as far as they say something."""
        if self.kind != "group":
            yield self
        for step in self.steps:
            yield from step.statements()

    @property
    def governor(self) -> str:
        """The nearest label, or else the nearest heading."""
        return ("", *self.headings, *self.labels)[-1]


def rules_in(markdown: str) -> list[Rule]:
    """In order. The text must be without its front matter and its comments, with every line in its place."""
    found = list(sections(TAG_LINE.sub("", markdown)))
    parents = {section.headings[:-1] for section in found}
    rules = []
    for section in found:
        if _is_a_rule_itself(section, has_subsections=section.headings in parents):
            *above, heading = section.headings
            rules.append(Rule("heading", section.line, section.line, section.line, one_line(heading), tuple(above)))
        rules += rules_of(section)
    return rules


def title_of(markdown: str) -> str | None:
    """Its one heading of the first level, which mostly names the project."""
    titles = [block.words for block in blocks(markdown) if block.level == 1]
    return titles[0] if len(titles) == 1 else None


def rules_of(section: Section) -> list[Rule]:
    """Those under one heading."""
    return _Cutter(section.headings).cut(section.blocks, ())


def _is_a_rule_itself(section: Section, *, has_subsections: bool) -> bool:
    if not section.headings or len(section.headings[-1].split()) < _FEWEST_WORDS_OF_A_RULE:
        return False
    return not (section.blocks or has_subsections) or bool(_ORDERS.search(section.headings[-1]))


class _Cutter:
    """Cuts the blocks of one section."""

    def __init__(self, headings: tuple[str, ...]) -> None:
        self._headings = headings

    def cut(self, parts: Sequence[Block], labels: tuple[str, ...]) -> list[Rule]:
        rules: list[Rule] = []
        leads, numbered = False, False
        for block, following in zip(parts, (*parts[1:], None), strict=False):
            is_numbered = block.kind == "item" and bool(_NUMBERED.match(block.source))
            belongs = leads or block.kind == "code" or (is_numbered and numbered)
            if block.kind in ("comment", "rule"):
                leads = numbered = False
            elif rules and belongs and (block.kind not in ("paragraph", "quote") or _is_bare_label(rules[-1])):
                rules[-1] = self._with_steps(rules[-1], block)
                leads = leads and block.kind not in ("code", "table")
            elif block.kind in ("code", "table") or is_numbered:
                group = Rule("group", block.line, block.line, block.last_line, "", self._headings, labels)
                rules.append(self._with_steps(group, block))
                leads, numbered = False, is_numbered
            else:
                own = self._prose(block, labels, following)
                rules += own
                leads, numbered = bool(own) and block.kind == "paragraph" and _leads_into(block, following), False
        return rules

    def _with_steps(self, rule: Rule, block: Block) -> Rule:
        labels = (*rule.labels, rule.words) if rule.words else rule.labels
        if block.kind == "code":
            steps = self._commands(block, labels)
        elif block.kind == "table":
            steps = self._rows(block, labels)
        else:
            steps = self._prose(block, labels, None)
        return rule._replace(last_line=block.last_line, steps=(*rule.steps, *steps))

    def _prose(self, block: Block, labels: tuple[str, ...], following: Block | None) -> list[Rule]:
        written = _QUOTE_MARK.sub("", block.source) if block.kind == "quote" else block.words
        words = one_line(_CHECKBOX.sub("", written, count=1))
        if _SAYS_NOTHING.fullmatch(words):
            return self.cut(block.children, labels)
        has_parts = bool(block.children) or (block.kind == "paragraph" and _leads_into(block, following))
        kind: Kind = "group" if has_parts and _is_label(words) else "prose"
        steps = tuple(self.cut(block.children, (*labels, words)))
        end_line = min(block.line + written.count("\n"), block.last_line)
        return [Rule(kind, block.line, end_line, block.last_line, words, self._headings, labels, steps)]

    def _commands(self, block: Block, labels: tuple[str, ...]) -> list[Rule]:
        """Each with the comment above it for a label. Code in another language is an example, and has no parts."""
        fence = _FENCE.match(block.source)
        if fence and fence[1].lower() not in _SHELLS:
            return []
        found, comment = list[Rule](), ""
        for number, line in enumerate(block.source.split("\n"), block.line):
            if line.lstrip().startswith("#"):
                follows_a_command = found and found[-1].line == number - 1
                comment = f"{'' if follows_a_command else comment} {line.strip(' #')}".strip()
            elif command := _COMMAND_LINE.fullmatch(line):
                governing = (*labels, comment) if comment else labels
                found.append(Rule("command", number, number, number, one_line(command[1]), self._headings, governing))
            else:
                comment = ""
        return found

    def _rows(self, block: Block, labels: tuple[str, ...]) -> list[Rule]:
        """Each cell is named after its column."""
        head, _, *rows = (_CELL_BREAK.split(line.strip().strip("|")) for line in block.source.split("\n"))
        found = []
        for number, row in enumerate(rows, block.line + 2):
            cells = (f"{name.strip()}: {cell.strip()}" for name, cell in zip(head, row, strict=False) if cell.strip())
            found.append(Rule("row", number, number, number, one_line("; ".join(cells)), self._headings, labels))
        return found


def _leads_into(paragraph: Block, following: Block | None) -> bool:
    if following is None or following.kind in ("comment", "rule"):
        return False
    if following.kind in ("paragraph", "quote"):
        return _is_label(paragraph.words) and not _is_label(following.words)
    is_attached = following.kind == "table" or following.line == paragraph.last_line + 1
    is_a_caption = len(paragraph.words.split()) <= _LONGEST_CAPTION and not paragraph.words.rstrip("*_").endswith(
        _STOPS
    )
    return is_attached or is_a_caption or _ends_in_a_colon(paragraph.words)


def _ends_in_a_colon(words: str) -> bool:
    return words.rstrip("*_ ").endswith((":", "："))


def _is_label(words: str) -> bool:
    """As "**Never**" or "Before a push:", which mean nothing alone."""
    is_short = len(words.split()) <= 5 and "`" not in words
    return is_short and (_ends_in_a_colon(words) or bool(_BOLD_LABEL.fullmatch(words)))


def _is_bare_label(rule: Rule) -> bool:
    """Nothing has followed it yet."""
    return rule.kind == "group" and bool(rule.words) and rule.last_line == rule.end_line
