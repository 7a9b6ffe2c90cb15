"""Presents what learning or a review did."""

import shlex
from typing import TYPE_CHECKING

from reflect.cli.learning.export_offer import offer_export
from reflect.cli.output import end_dry_run, print_diff, print_json, say, say_styled, styled, warn, where_written
from reflect.text.strings import count, one_line

if TYPE_CHECKING:
    from reflect.api import KnowledgeBase
    from reflect.learn.report import Report

_LISTED = 8
_WARNINGS = 3


def present(kb: "KnowledgeBase", report: "Report", *, as_json: bool, read: str = "", explain: bool = False) -> None:
    """What a run or a review did. `read` says how much a run has read."""
    warn(problem for problem in report.problems if problem.severity == "error")
    lesser = [problem for problem in report.problems if problem.severity == "warning"]
    warn(lesser if explain else lesser[:_WARNINGS])
    if len(lesser) > _WARNINGS and not explain:
        warn([f"{len(lesser) - _WARNINGS:,} more about the files that were read; --explain lists them all"])
    warn(report.notices)
    if report.applied.paths and not report.applied.dry_run:
        kb.guards.prepare()
    if as_json:
        print_json(report.to_json())
        return
    if report.applied.dry_run:
        print_diff(report.applied.diff)
    _repeats(report)
    _lessons(report)
    nouns = {"patterns": "lesson", "corrections": "correction", "episodes": "episode"}
    kept = [count(len(report.written[folder]), noun) for folder, noun in nouns.items() if report.written[folder]]
    if totals := f"{read} Kept {', '.join(kept)}." if kept else read:
        say(totals.strip())
    for line in report.refiled:
        say(f"{line}.")
    _judging(kb, report)
    if explain:
        _stages(report)
    if report.applied.dry_run:
        end_dry_run()
        return
    if report.applied.paths:
        say(f"Saved in {kb.root} ({where_written(report.applied)}).")
        if suggested := len(kb.guards.suggestions()) if report.repeats else 0:
            say(f"`reflect stats` has {count(suggested, 'suggestion')} about lessons that do not work.")
    if not report.applied.branch:
        offer_export(kb, [*report.accepted, *report.updated])
    if step := _next_step(kb, report):
        say_styled(styled("Next: ", bold=True), styled(step))


def _stages(report: "Report") -> None:
    say("\nTurned away at each stage:", bold=True)
    for stage, reasons in report.stages.items():
        counted = "; ".join(f"{number:,} {reason}" for reason, number in reasons.most_common())
        say(f"  {stage}: {counted or 'nothing'}")


def _repeats(report: "Report") -> None:
    """The most repeated first, each with the latest time that it was said."""
    if report.repeats:
        say(f"You had to repeat {count(len(report.repeats), 'lesson')}:", bold=True)
    for repeat in report.repeats[:_LISTED]:
        latest = repeat["quotes"][-1]
        say_styled(styled(f"{len(repeat['quotes']):>4}× ", fg="yellow"), styled(repeat["title"]))
        say(f"      {latest['day']} “{one_line(latest['quote'], 100)}”", dim=True)
    if len(report.repeats) > _LISTED:
        say(f"      … and {len(report.repeats) - _LISTED} more, which `reflect stats` lists")
    if report.repeats:
        say()


def _lessons(report: "Report") -> None:
    """Whole, and without those that were listed as repeats."""
    repeated = {repeat["pattern"] for repeat in report.repeats[:_LISTED]}
    told = {*repeated, *report.proposed, *report.superseded}
    new = {"New lesson": "patterns", "New skill": "skills", "Memory": "memories"}
    groups = {
        **{label: [name for name in report.written[folder] if name not in told] for label, folder in new.items()},
        "Proposed": report.proposed,
        "Updated": [name for name in dict.fromkeys(report.updated) if name in report.titles and name not in told],
        "Accepted": report.accepted,
        "Superseded": report.superseded,
        "Retired": report.retired,
    }
    for label, ids in groups.items():
        for name in ids[:_LISTED]:
            say_styled(
                styled(f"{label + ':':<13}", fg="green"), styled(report.titles[name]), styled(f"  {name}", dim=True)
            )
        if len(ids) > _LISTED:
            say(f"{'':<13}… and {len(ids) - _LISTED} more")
    if groups["New lesson"] and not report.applied.dry_run:
        say("Agents will be told of each lesson. If one is wrong, `reflect forget ID` drops it.", dim=True)
    if report.rejected:
        say(f"Rejected {len(report.rejected):,}.")
    if any(groups.values()):
        say()


def _judging(kb: "KnowledgeBase", report: "Report") -> None:
    if report.input_tokens or report.output_tokens:
        spent = f"{report.input_tokens:,} tokens in, {report.output_tokens:,} out"
        say(f"The judge read {count(report.judged, 'turn')}: {spent}.")
    if report.capped:
        say(f"It stopped at its cap of {kb.workspace.store.settings.judge.max_tokens:,} tokens (judge.max_tokens).")
    if report.unread_tokens:
        left = f"{count(report.unread, 'turn is', 'turns are')} left, about {round(report.unread_tokens, -2):,} tokens"
        say(f"{left}. The next run goes on from there.")
    elif report.unread:
        say(f"{count(report.unread, 'turn is', 'turns are')} left to read.")


def _next_step(kb: "KnowledgeBase", report: "Report") -> str:
    if branch := report.applied.branch:
        return shlex.join(["git", "-C", str(kb.root), "diff", f"HEAD...{branch}"])
    if report.proposals or report.pending:
        return "reflect review   (what matters most comes first; five minutes will do)"
    return "reflect log -p -n 1   (shows what changed)" if report.applied.commit else ""
