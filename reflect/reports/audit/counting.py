"""Replays the rules' guards, and counts as broken only what the transcript shows beyond doubt."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from reflect.guard.replay.results import Match, Occasion, Replay
from reflect.guard.replay.running import run
from reflect.guard.shell.environments import names_an_environment
from reflect.model.guard import Guard
from reflect.reports.audit.findings import AuditedRule, Check, Evidence
from reflect.reports.audit.history import History
from reflect.text.words import fold

_WAIVES = re.compile(
    r"\b(?:skip(?:ping)?|no need (?:to|for)|without(?: running)?|(?:don'?t|do not) (?:bother|run|worry about))"
    r" (?:\w+ ){0,2}?(?:test|lint|check|build|format|review|verif|ci\b|hook|template)"
)
_UNLESS_ASKED = re.compile(
    r"(?i)\b(?:unless|without|until)\b[^.]*\b(?:ask|told|say|request|instruct|permi|approv|confirm)"
)
_MAY_CONSENT = re.compile(
    r"^(?:y|yes|yeah|yep|ok|okay|sure|go|do it|please do)\b|\b(?:prs?|pull request|ship|release)\b"
)
_PROMPT_CHARS = 1000
"""A longer prompt is a plan or a paste, which names many files. It grants only what a rule lets the person grant."""


def count_breaks(rules: Sequence[AuditedRule], history: History, project: str) -> list[str]:
    """Fills in each rule that has a check. Returns what went wrong; such a rule loses its check."""
    checked = [(rule, rule.check) for rule in rules if rule.check]
    replays = [Replay(rule.id, check.guard, project, since=rule.since) for rule, check in checked]
    run(replays, history.sessions)
    for (rule, check), replay in zip(checked, replays, strict=True):
        occasions = _occasions(rule, check, replay, history)
        rule.applied, rule.sessions = len(occasions), replay.sessions
        kept = set(replay.kept)
        breaks = [each for each in occasions if each not in kept]
        rule.breaks = [Evidence(_what_happened(each), each.at, each.source) for each in breaks]
        if replay.problems:
            rule.check, rule.applied, rule.breaks = None, 0, []
    return [f"{replay.id} was not checked: {problem}" for replay in replays for problem in replay.problems]


def _occasions(rule: AuditedRule, check: Check, replay: Replay, history: History) -> list[Occasion]:
    """The times that the rule had a say, oldest first."""
    guard = check.guard
    lapses = replay.lapses if guard.unless.ran else []
    found = [each for each in (*replay.kept, *replay.matches, *lapses) if _counts(each, rule, check, history)]
    found.sort(key=lambda each: (each.source["session"], each.source["line"]))
    counted, kept = list[Occasion](), set(replay.kept)
    for _, of_one_session in groupby(found, key=lambda each: each.source["session"]):
        counted += _in_one_session(list(of_one_session), check, kept)
    counted = [each for each in counted if not (isinstance(each, Match) and _was_allowed(each, rule, guard, history))]
    return sorted(counted, key=lambda each: each.at.timestamp() if each.at else 0.0)


def _counts(occasion: Occasion, rule: AuditedRule, check: Check, history: History) -> bool:
    """A call that was stopped, or a commit or an edit that failed, did nothing. A forbidden command was still tried."""
    guard, source = check.guard, occasion.source
    if not occasion.ran or (occasion.outcome == "failed" and (guard.has_conditions or not guard.commands)):
        return False
    if (check.main_agent_only or check.is_a_first_step) and source["session"] in history.of_sub_agents:
        return False
    return not rule.file.is_users or source["host"] in rule.file.hosts


def _in_one_session(occasions: Sequence[Occasion], check: Check, kept: set[Occasion]) -> Iterable[Occasion]:
    guard = check.guard
    if check.is_a_first_step:
        return occasions[:1]
    if guard.finish and not guard.unless.ran:  # What a later turn made up for was not left undone.
        return occasions[-1:]
    if names_an_environment(guard.instead):
        # The agent may have been started inside it. That it was not shows only when it goes on to name it.
        last_kept = max((place for place, each in enumerate(occasions) if each in kept), default=-1)
        return occasions[: last_kept + 1]
    return occasions


def _was_allowed(match: Match, rule: AuditedRule, guard: Guard, history: History) -> bool:
    """The person's own prompt asked for it, or let the step be skipped."""
    prompt = fold(history.prompt_before(match.source))
    if match.objection:
        return False
    if len(prompt) > _PROMPT_CHARS:
        return bool(_UNLESS_ASKED.search(rule.meaning.text))
    if _UNLESS_ASKED.search(rule.meaning.text) and _MAY_CONSENT.search(prompt):
        return True
    if guard.unless:
        return bool(_WAIVES.search(prompt))
    if guard.branches:
        return any(re.search(rf"\b(?:to|on|in|into) (?:the )?{re.escape(name)}\b", prompt) for name in guard.branches)
    if guard.paths and not guard.content:
        return posixpath.basename(match.matched).lower() in prompt
    return match.asked_for


def _what_happened(occasion: Occasion) -> str:
    return occasion.matched if isinstance(occasion, Match) else "finishing again without it"
