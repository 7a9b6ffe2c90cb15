"""What an episode keeps of the agent's side of one exchange. Pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from reflect.learn.episodes import deeds
from reflect.learn.episodes.agent_words import inert, plain_lines, within, without_narration
from reflect.learn.episodes.exchanges import Exchange
from reflect.model.episode import Outcome
from reflect.model.turn import Turn
from reflect.text.markdown import code_span

CONCLUSION_CHARS, _FINDING_CHARS = 1200, 450
_SHORTEST_FINDING = 150
_MESSAGES_A_FINDING, _MOST_FINDINGS = 5, 6
_MOST_FILES, _MOST_COMMITS = 8, 12
_EXPLAINS = re.compile(
    r"(?i)\b(?:because|the (?:real )?(?:issue|problem|bug|fix|reason|culprit)|found|turns out|so that|instead|due to"
    r"|which (?:is why|means|explains)|that's why|confirm\w*|caus\w+)\b"
)
_CONFIDENTIAL = Outcome("Left out", "the agent's words, which may repeat something private")


class _Message(NamedTuple):
    text: str
    ends_work: bool
    """The agent called no tool after it, and so had nothing more to do for now."""


def outcomes_of(exchange: Exchange) -> list[Outcome]:
    """The agent's findings and its conclusion, then what it committed and wrote, and whether it was cut short."""
    if exchange.confidential:
        told = [_CONFIDENTIAL] if exchange.work else []
    else:
        told = [Outcome("Agent", text) for text in _reports(_messages(exchange.work))]
        told += [Outcome("Commit", inert(subject)) for subject in deeds.commits(exchange)[-_MOST_COMMITS:]]
        told += [Outcome("Pull request", inert(title)) for title in deeds.pull_requests(exchange)]
        told += _files(deeds.files(exchange))
    return told + _stopped(exchange)


def shortened(outcomes: Sequence[Outcome], limit: int) -> list[Outcome]:
    """For a session too long for its page: without findings, and with so many characters of the conclusion."""
    reports = [outcome.text for outcome in outcomes if outcome.label == "Agent"]
    conclusion = [Outcome("Agent", "\n".join(within(text.split("\n"), limit))) for text in reports[-1:]]
    return conclusion + [outcome for outcome in outcomes if outcome.label != "Agent"]


def _messages(work: Sequence[Turn]) -> list[_Message]:
    acts = [turn for turn in work if turn.role == "tool" or turn.text or turn.calls]
    found = []
    for turn, following in zip(acts, [*acts[1:], None], strict=False):
        if turn.role == "assistant" and turn.text:
            goes_on = turn.calls or (following and (following.role == "tool" or following.calls))
            found.append(_Message(turn.text, not goes_on))
    return found


def _reports(messages: Sequence[_Message]) -> list[str]:
    """The last message, after the few earlier ones that explain most. The longer the work, the more of those."""
    if not messages:
        return []
    findings = []
    for place, message in enumerate(messages[:-1]):
        text = "\n".join(without_narration(plain_lines(message.text))) if len(message.text) >= _SHORTEST_FINDING else ""
        if len(text) >= _SHORTEST_FINDING:
            worth = 2 * bool(_EXPLAINS.search(text)) + message.ends_work + min(len(text), 600) / 300
            findings.append((worth, place, text))
    best = sorted(findings, reverse=True)[: min(1 + len(messages) // _MESSAGES_A_FINDING, _MOST_FINDINGS)]
    kept = [within(text.split("\n"), _FINDING_CHARS) for _, _, text in sorted(best, key=lambda each: each[1])]
    kept.append(within(plain_lines(messages[-1].text), CONCLUSION_CHARS))
    return list(dict.fromkeys("\n".join(lines).removeprefix("- ") for lines in kept if lines))


def _files(paths: Sequence[str]) -> list[Outcome]:
    listed = ", ".join(code_span(inert(path), 200) for path in paths[:_MOST_FILES])
    more = f" and {len(paths) - _MOST_FILES} more" if len(paths) > _MOST_FILES else ""
    return [Outcome("Files", listed + more)] if paths else []


def _stopped(exchange: Exchange) -> list[Outcome]:
    last = next((turn for turn in reversed(exchange.work) if turn.role == "tool" or turn.text or turn.calls), None)
    if last and (exchange.interrupted or last.outcome == "refused"):
        return [Outcome("Stopped", "by the person")]
    if last and exchange.is_last and (last.role == "tool" or last.calls):
        return [Outcome("Stopped", "in the middle of the work")]
    return []
