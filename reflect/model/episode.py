"""The text of an episode: a section for each exchange, with the person's words as a quote and a list of outcomes. Pure.

## 2026-06-08 09:14 · line 41

> Why does the nightly import time out?

- Agent: The index on `orders.customer_id` was missing.
- Commit: Index orders by customer
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple, cast, get_args

Label = Literal["Agent", "Commit", "Pull request", "Files", "Stopped", "Left out"]
AGENT = "Agent: "
"""Stands before the agent's words wherever they are shown."""
GAP = "[…]"
_HEADING = re.compile(r"(?m)^## (?:(\d{4}-\d\d-\d\d \d\d:\d\d) · )?line (\d{1,12})[ \t]*$")
_OUTCOME = re.compile(rf"(?m)^[-*+] +({'|'.join(get_args(Label))}): (.*(?:\n+[ \t]+\S.*)*)\n?")
_LEFT_OPEN = re.compile(
    r"(?i)\b(?:next steps?|still (?:open|to do|needs?|tabled|pending|failing)|remaining|left (?:it )?(?:out|open|to do)"
    r"|follow.ups?|todo|not (?:yet|done)|waiting (?:on|for)|blocked (?:on|by)|ready (?:for|to)|want me to|should i)\b"
    r"|[?？]\W*$"
)


class Outcome(NamedTuple):
    """One thing that the agent said or did. Its text may have several lines."""

    label: Label
    text: str


class Section(NamedTuple):
    """One exchange as its file has it. What stands above the first is a section with no heading."""

    heading: str
    body: str
    at: datetime | None = None
    line: int | None = None

    @property
    def words(self) -> str:
        """All but the outcomes: the person's quote, and whatever they have written in by hand."""
        return re.sub(r"\n{3,}", "\n\n", _OUTCOME.sub("", self.body)).strip()

    @property
    def outcomes(self) -> list[Outcome]:
        found = _OUTCOME.findall(self.body)
        return [Outcome(cast(Label, label), re.sub(r"\n+[ \t]+", "\n", text)) for label, text in found]

    def texts(self, label: Label) -> list[str]:
        """Those of its outcomes with this label."""
        return [outcome.text for outcome in self.outcomes if outcome.label == label]


def leaves_open(words: str) -> bool:
    """Whether these words of the agent's ask something, or name work that is still to do."""
    return bool(_LEFT_OPEN.search(words))


def run_together(report: str) -> str:
    """The agent's lines as one, with a mark where a line ended without any."""
    lines = [line.removeprefix("- ") for line in report.replace(GAP, "…").split("\n")]
    return " ".join(line if line.endswith(tuple(".:!?…。：！？")) else f"{line} ·" for line in lines).removesuffix(" ·")


def heading_for(at: datetime | None, line: int) -> str:
    """In UTC, so that every clone reads it alike."""
    return f"## {at.astimezone(UTC):%Y-%m-%d %H:%M} · line {line}" if at else f"## line {line}"


def render_outcomes(outcomes: Sequence[Outcome]) -> str:
    """Every further line is indented, so that none can pass for a heading or for the person's words."""
    return "\n".join(f"- {label}: " + text.replace("\n", "\n  ") for label, text in outcomes)


def split_episode(text: str) -> list[Section]:
    """The sections in order. Their headings and bodies, joined, are the text again."""
    headings = list(_HEADING.finditer(text))
    ends = [*(heading.start() for heading in headings), len(text)]
    found = [Section("", text[: ends[0]])]
    for heading, end in zip(headings, ends[1:], strict=True):
        found.append(Section(heading[0], text[heading.end() : end], _moment(heading[1]), int(heading[2])))
    return found


def goes_on(earlier: str, later: str) -> bool:
    """Whether the later text is the same session read further, which may change its title and its last outcomes."""
    (_, *before), (_, *after) = split_episode(earlier), split_episode(later)
    if not 0 < len(before) <= len(after) or (len(before) == len(after) and len(earlier) >= len(later)):
        return False
    same_words = all(
        (one.heading, one.words) == (other.heading, other.words) for one, other in zip(before, after, strict=False)
    )
    return same_words and all(one.outcomes == other.outcomes for one, other in zip(before[:-1], after, strict=False))


def _moment(text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text or "").replace(tzinfo=UTC)
    except ValueError:
        return None
