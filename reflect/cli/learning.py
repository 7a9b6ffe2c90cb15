"""`reflect` and `reflect learn`: the run, its summary, and the one-time offer of a judge."""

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
    from reflect.store import clock

    kb = session.open()
    branch = f"reflect/{clock.now():%Y%m%d-%H%M%S}" if branch == "-" else branch
    report = kb.learn(paths, all_projects=all_projects, judge=judge, rejudge=rejudge, branch=branch, dry_run=dry_run)
    present(kb, report, as_json=as_json, explain=explain, swept=not paths and not all_projects)
    interactive = sys.stdin.isatty() and sys.stdout.isatty() and not (as_json or dry_run or branch or judge)
    if interactive and report.pending and kb.store.settings.judge.backend == "unset" and (chosen := _offer_judge(kb)):
        present(kb, kb.learn(paths, all_projects=all_projects, judge=chosen), as_json=False, read=False)
    if any(problem.severity == "error" and problem.line is None for problem in report.problems):
        raise click.exceptions.Exit(1)


def present(
    kb: "KnowledgeBase",
    report: "Report",
    *,
    as_json: bool,
    explain: bool = False,
    read: bool = True,
    swept: bool = False,
) -> None:
    passed_over = [problem for problem in report.problems if problem.severity == "warning"]
    warn(problem for problem in report.problems if problem.severity == "error")
    warn(
        passed_over
        if explain or len(passed_over) <= 3
        else [f"{len(passed_over)} files are no transcripts (--explain lists them)"]
    )
    warn(report.notices)
    if report.applied.paths and not report.applied.dry_run:
        kb.guards.prepare()
    if as_json:
        print_json(report.to_json())
        return
    if report.applied.dry_run:
        print_diff(report.applied.diff)
    if read:
        where = f" for {kb.project.name}" if swept else ""
        turns = f" ({count(report.turns, 'turn')} of yours)"
        say(f"Read {count(report.sessions, 'session')}{turns}." if report.sessions else f"No new sessions{where}.")
    _lessons(report)
    if report.input_tokens or report.output_tokens:
        say(f"Judged {count(report.judged, 'turn')}: {report.input_tokens:,} tokens in, {report.output_tokens:,} out.")
    for stage, reasons in report.stages.items() if explain else ():
        say(
            f"{stage}: "
            + ("; ".join(f"{n:,} {reason}" for reason, n in reasons.most_common()) or "nothing turned away")
        )
    if report.applied.dry_run:
        tell("Dry run: nothing was changed.")
        return
    if report.applied.paths:
        say(f"Saved in {kb.root} ({where_written(report.applied)}).")
        if suggested := len(kb.guards.suggestions()) if report.repeats else 0:
            say(f"`reflect stats` has {count(suggested, 'suggestion')} about lessons that do not work.")
    if step := _next_step(kb, report, swept):
        say_styled(styled("Next: ", bold=True), styled(step))


def _lessons(report: "Report") -> None:
    if report.repeats:
        say("\nYou have had to say this more than once:", bold=True)
    for repeat in report.repeats[:_LISTED]:
        say(f"  {repeat['title']}")
        for quote in repeat["quotes"][-3:]:
            say_styled(
                styled(f"    {quote['day']} {quote.get('host', ''):<11} ", dim=True),
                styled(f"“{one_line(quote['quote'], 80)}”"),
            )
    groups = {
        "New pattern": report.written["patterns"],
        "New skill": report.written["skills"],
        "Memory": report.written["memories"],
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
    if report.rejected:
        say(f"Turned down {len(report.rejected):,}.")


def _next_step(kb: "KnowledgeBase", report: "Report", swept: bool) -> str:
    if branch := report.applied.branch:
        return f"git -C {kb.root} diff HEAD...{branch}"
    waiting = [
        count(number, noun) for number, noun in ((report.proposals, "proposal"), (report.pending, "turn")) if number
    ]
    if waiting:
        return f"reflect review   ({' and '.join(waiting)} for you to judge)"
    if swept and not report.sessions and not kb.index.catalogue.counts():
        return "reflect learn --all   (reads every project's sessions)"
    return "reflect log -p -n 1   (shows what changed)" if report.applied.commit else ""


def _offer_judge(kb: "KnowledgeBase") -> str | None:
    from reflect.llm import installed_hosts
    from reflect.store.settings.edit import set_personal

    if not (hosts := installed_hosts()):
        return None
    turns, tokens = kb.judge_estimate()
    cap = kb.store.settings.judge.max_tokens
    say(f"\nYour `{hosts[0]}` can judge these {count(turns, 'turn')}, and later ones, from short redacted excerpts.")
    say(f"That takes about {tokens:,} tokens of your plan; a run stops at {cap:,}.")
    chosen = hosts[0] if click.confirm("Let it?", default=False) else None
    set_personal("judge.backend", chosen or "none")
    tell("Remembered. `reflect config set judge.backend NAME` changes it.")
    return chosen
