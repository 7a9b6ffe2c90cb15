"""`reflect` and `reflect learn`: the run, its summary, and the one-time offer of a judge."""

import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from reflect.cli.options import Session
from reflect.cli.output import print_diff, print_json, say, say_styled, styled, tell, warn, where_written
from reflect.model.text import count, one_line

if TYPE_CHECKING:
    from reflect.kb import KnowledgeBase
    from reflect.learn.report import Report

_LISTED = 8
_WARNINGS = 3


def learn(
    session: Session,
    paths: Sequence[str],
    *,
    all_projects: bool,
    judge: str | None,
    rejudge: bool,
    branch: str | None,
    explain: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Runs and presents it. Exits 1 if a whole file could not be read."""
    from reflect.store import clock

    kb = session.open().for_learning()
    branch = f"reflect/{clock.now():%Y%m%d-%H%M%S}" if branch == "-" else branch
    report = kb.learn(paths, all_projects=all_projects, judge=judge, rejudge=rejudge, branch=branch, dry_run=dry_run)
    this_project = not paths and not all_projects
    present(kb, report, as_json=as_json, read=_what_was_read(kb, report, this_project), explain=explain)
    interactive = sys.stdin.isatty() and sys.stdout.isatty() and not (as_json or dry_run or branch or judge)
    never_asked = kb.store.settings.judge.backend == "unset"
    if interactive and report.pending and never_asked and (chosen := _offer_judge(kb, this_project)):
        present(kb, kb.learn(paths, all_projects=all_projects, judge=chosen), as_json=False)
    if any(problem.severity == "error" and problem.line is None for problem in report.problems):
        raise click.exceptions.Exit(1)


def _what_was_read(kb: "KnowledgeBase", report: "Report", this_project: bool) -> str:
    if report.sessions:
        return f"Read {count(report.sessions, 'session')} ({count(report.turns, 'turn')} of yours)."
    if not this_project:
        return "No new sessions."
    hint = "" if kb.index.catalogue.counts() else "\n`reflect learn --all` reads every project's sessions."
    return f"No new sessions for {kb.project.name}.{hint}"


def present(kb: "KnowledgeBase", report: "Report", *, as_json: bool, read: str = "", explain: bool = False) -> None:
    """What a run or a review did. `read` is the opening line of a run."""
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
    if read:
        say(read)
    _repeats(report)
    _lessons(report)
    if report.input_tokens or report.output_tokens:
        say(f"Judged {count(report.judged, 'turn')}: {report.input_tokens:,} tokens in, {report.output_tokens:,} out.")
    if explain:
        _stages(report)
    if report.applied.dry_run:
        tell("Dry run: nothing was changed.")
        return
    if report.applied.paths:
        say(f"Saved in {kb.root} ({where_written(report.applied)}).")
        if suggested := len(kb.guards.suggestions()) if report.repeats else 0:
            say(f"`reflect stats` has {count(suggested, 'suggestion')} about lessons that do not work.")
    if step := _next_step(kb, report):
        say_styled(styled("Next: ", bold=True), styled(step))


def _stages(report: "Report") -> None:
    say("\nTurned away at each stage:", bold=True)
    for stage, reasons in report.stages.items():
        counted = "; ".join(f"{number:,} {reason}" for reason, number in reasons.most_common())
        say(f"  {stage}: {counted or 'nothing'}")


def _repeats(report: "Report") -> None:
    if report.repeats:
        say("\nYou have had to say this more than once:", bold=True)
    for repeat in report.repeats[:_LISTED]:
        say(f"  {repeat['title']}")
        for quote in repeat["quotes"][-3:]:
            say_styled(
                styled(f"    {quote['day']} {quote.get('host', ''):<11} ", dim=True),
                styled(f"“{one_line(quote['quote'], 80)}”"),
            )


def _lessons(report: "Report") -> None:
    new = {
        "New pattern": report.written["patterns"],
        "New skill": report.written["skills"],
        "Correction": report.lone_corrections,
        "Memory": report.written["memories"],
    }
    groups = {
        **{label: [name for name in ids if name not in report.proposed] for label, ids in new.items()},
        "Proposed": report.proposed,
        "Updated": [name for name in dict.fromkeys(report.updated) if name in report.titles],
        "Accepted": report.accepted,
        "Superseded": report.superseded,
        "Retired": report.retired,
    }
    if any(groups.values()) or report.written["corrections"]:
        say()
    for label, ids in groups.items():
        for name in ids[:_LISTED]:
            say_styled(
                styled(f"{label + ':':<13}", fg="green"), styled(report.titles[name]), styled(f"  {name}", dim=True)
            )
        if len(ids) > _LISTED:
            say(f"{'':<13}… and {len(ids) - _LISTED} more")
    kept = [
        count(len(report.written[f"{noun}s"]), noun) for noun in ("correction", "episode") if report.written[f"{noun}s"]
    ]
    if kept:
        say(f"Kept {' and '.join(kept)}.")
    if groups["Correction"]:
        say("Agents will be told of each correction. If one is no lesson, `reflect forget ID` drops it.", dim=True)
    if report.rejected:
        say(f"Rejected {len(report.rejected):,}.")


def _next_step(kb: "KnowledgeBase", report: "Report") -> str:
    if branch := report.applied.branch:
        return shlex.join(["git", "-C", str(kb.root), "diff", f"HEAD...{branch}"])
    waiting = [
        count(number, noun) for number, noun in ((report.proposals, "proposal"), (report.pending, "turn")) if number
    ]
    if waiting:
        return f"reflect review   ({' and '.join(waiting)} for you to judge)"
    return "reflect log -p -n 1   (shows what changed)" if report.applied.commit else ""


def _offer_judge(kb: "KnowledgeBase", this_project: bool) -> str | None:
    """Asks once, remembers the answer, and returns the judge if it is yes."""
    from reflect.llm import installed_hosts
    from reflect.store.settings.edit import set_personal

    if not (hosts := installed_hosts()):
        return None
    turns, tokens = kb.judge_estimate(project=kb.project.root if this_project else None)
    if not turns:
        return None
    cap = kb.store.settings.judge.max_tokens
    say(f"\nYour `{hosts[0]}` can judge {count(turns, 'waiting turn')}, and later ones, from short redacted excerpts.")
    say(f"That takes about {tokens:,} tokens of your plan; a run stops at {cap:,}.")
    chosen = hosts[0] if click.confirm("Let it?", default=False) else None
    set_personal("judge.backend", chosen or "none")
    tell("Remembered. `reflect config set judge.backend NAME` changes it.")
    return chosen
