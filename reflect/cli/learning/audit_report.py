"""An audit as the terminal shows it."""

import shlex
import shutil
import textwrap
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from reflect.cli.output import say
from reflect.store import clock
from reflect.text.paths import shown_path
from reflect.text.strings import count, one_line

if TYPE_CHECKING:
    from reflect.reports.audit.findings import Audit, AuditedRule, Conflict, Evidence, Missing

T = TypeVar("T")
_SHOWN = 5
_RULE_CHARS = 200
_WIDEST = 110


def print_audit(result: "Audit", *, everything: bool) -> None:
    """The worst first. Each part shows its first few findings, unless `everything` is asked for."""
    _print_heading(result)
    limit = None if everything else _SHOWN
    _part("Not loaded", result.unloaded, _wrap, None, "yellow")
    _part("Broken", result.broken_together, _broken, limit, "red")
    _part("Written down, and you still had to say it", result.repeated, _repeated, limit, "yellow")
    _part("Missing: you keep saying it, and no file does", result.missing, _missing, limit, "yellow")
    _part("Out of date", result.outdated, _outdated, limit, "yellow")
    _part("Lessons held back, since a rule now says the opposite", result.conflicts, _conflict, limit, "yellow")
    tokens = result.totals["never_applied_tokens"]
    cost = f": {count(tokens, 'token')} in every session" if tokens else ""
    _part(f"Never applied{cost}", result.never_applied, _never_applied, limit, "yellow")
    _part("Kept", result.kept if everything else [], _kept, None, "green")
    _print_ending(result)


def print_rule(rule: "AuditedRule") -> None:
    """One rule, with all of its evidence."""
    from reflect.reports.audit.findings import describe_check

    _rule_line(rule, None)
    if rule.check:
        _wrap(
            f"Counted since {_day(rule.since)}, in {count(rule.sessions, 'session')}: {describe_check(rule.check)}.", 4
        )
        _wrap(f"{_tally(rule)}.", 4)
    else:
        _wrap("It has no check.", 4)
    for reason in rule.outdated:
        _wrap(f"Out of date: {reason}", 4)
    _part("Broken", rule.breaks, _with_its_place, None, "red")
    _part("You still had to say it", rule.repeats, _with_its_place, None, "yellow")


def _print_heading(result: "Audit") -> None:
    if not result.files:
        which = "that can be read" if result.problems else "yet"
        say(f"{result.project} has no CLAUDE.md, AGENTS.md or other rule file {which}.", bold=True)
        return
    names = [file.shown for file in result.files]
    files = ", ".join(names) if len(names) <= 3 else f"{', '.join(names[:2])} and {len(names) - 2} more files"
    say(f"{count(result.totals['rules'], 'rule')} in {files}, against {count(result.sessions, 'session')}.", bold=True)


def _print_ending(result: "Audit") -> None:
    totals = result.totals
    if not result.sessions:
        say("\nNo session of this project was found. `reflect learn PATH` reads transcripts that lie elsewhere.")
    if not (result.sessions and result.files):
        return
    untried = totals["checked"] - len(result.broken) - len(result.kept)
    outcome = f"{len(result.broken)} broken, {len(result.kept)} kept" + (
        f", {untried} with no occasion" if untried else ""
    )
    say(f"\nChecked {count(totals['checked'], 'rule')}" + (f": {outcome}." if totals["checked"] else "."))
    if totals["unchecked"]:
        why = ", which take judgement." if result.judged else ". An LLM can check more: reflect audit --judge auto"
        say(f"Could not check {totals['unchecked']:,}{why}")
    if spent := result.input_tokens + result.output_tokens:
        say(f"The judge used {count(spent, 'token')}. Next time it reads only the rules that have changed.")
    guardable = [rule for rule in result.broken if rule.check and not (rule.check.why_no_guard or rule.guard_id)]
    if result.broken:
        say(f"Every break of one rule: reflect audit {shlex.quote(result.broken[0].id)}")
    if guardable:
        say(f"Stop the next one:       reflect audit {shlex.quote(guardable[0].id)} --guard block")


def _part(title: str, items: Sequence[T], show: Callable[[T], None], limit: int | None, colour: str) -> None:
    if not items:
        return
    say(f"\n{title}", bold=True, fg=colour)
    for item in items[:limit]:
        show(item)
    if limit and len(items) > limit:
        say(f"  … and {len(items) - limit} more, which --all shows", dim=True)


def _broken(twins: Sequence["AuditedRule"]) -> None:
    from reflect.reports.audit.findings import describe_check

    rule, *others = twins
    assert rule.check
    _rule_line(rule)
    also = f"; the same calls broke {', '.join(other.id for other in others)}" if others else ""
    guarded = f"; guarded by {rule.guard_id}" if rule.guard_id else ""
    _wrap(f"{_tally(rule)}, last on {_day(rule.breaks[-1].at)}{also}{guarded}", 4)
    _wrap(f"Counted: {one_line(describe_check(rule.check), _RULE_CHARS)}", 4, dim=True)
    _cut(f"Last: {rule.breaks[-1].text}", 4)


def _repeated(rule: "AuditedRule") -> None:
    _rule_line(rule)
    _wrap(f"Said {count(len(rule.repeats), 'time')} since it was written, last on {_day(rule.repeats[-1].at)}", 4)
    _cut(f'"{rule.repeats[-1].text}"', 4)


def _missing(missing: "Missing") -> None:
    _wrap(one_line(missing.text, _RULE_CHARS))
    last = max((each.at for each in missing.said if each.at), default=None)
    _wrap(f"Said in {count(missing.sessions, 'session')}, last on {_day(last)}", 4)
    if missing.lesson:
        _cut(f'"{missing.said[-1].text}"', 4)


def _outdated(rule: "AuditedRule") -> None:
    _rule_line(rule)
    for reason in rule.outdated:
        _wrap(reason[0].upper() + reason[1:] if reason.startswith(("it ", "on ")) else reason, 4)


def _conflict(conflict: "Conflict") -> None:
    _wrap(one_line(conflict.text, _RULE_CHARS))
    _wrap(f"{conflict.rule} says: {one_line(conflict.rule_text, _RULE_CHARS)}", 4)
    _wrap(f"Change that line, or drop the lesson: reflect forget {conflict.lesson}", 4, dim=True)


def _never_applied(rule: "AuditedRule") -> None:
    _rule_line(rule)
    _wrap(f"No occasion in {count(rule.sessions, 'session')}; {count(rule.tokens, 'token')}", 4, dim=True)


def _kept(rule: "AuditedRule") -> None:
    _rule_line(rule)
    _wrap(_tally(rule), 4, dim=True)


def _with_its_place(evidence: "Evidence") -> None:
    _wrap(f"{_day(evidence.at)}: {evidence.text}")
    source = evidence.source
    place = shown_path(Path(source["file"])) if source.get("file") else f"session {source.get('session')}"
    say(f"    {place}:{source.get('line')}", dim=True)


def _tally(rule: "AuditedRule") -> str:
    unit = "session" if rule.check and rule.check.is_a_first_step else "time"
    if not rule.breaks:
        return f"Never broken, on {count(rule.applied, 'occasion')}" if rule.applied else "It has not applied yet"
    if unit == "session":
        return f"Broken in {len(rule.breaks):,} of {count(rule.applied, unit)}"
    return f"Broken {len(rule.breaks):,} of {count(rule.applied, unit)}, in {count(rule.broken_in, 'session')}"


def _rule_line(rule: "AuditedRule", limit: int | None = _RULE_CHARS) -> None:
    _wrap(f"{rule.id}  {one_line(rule.text, limit)}", bold=True)


def _wrap(text: str, indent: int = 2, **style: bool) -> None:
    first, later = " " * indent, " " * (indent + 4)
    wrapper = textwrap.TextWrapper(_width(), first, later, break_long_words=False, break_on_hyphens=False)
    say(wrapper.fill(text), **style)


def _cut(text: str, indent: int) -> None:
    say(" " * indent + one_line(text, _width() - indent), dim=True)


def _width() -> int:
    return min(max(shutil.get_terminal_size((_WIDEST, 0)).columns, 40), _WIDEST)


def _day(moment: datetime | None) -> str:
    if moment is None:
        return "an unknown day"
    local = moment.astimezone()
    return f"{local.day} {local:%B}" + ("" if local.year == clock.now().year else f" {local.year}")
