"""The rule files against the history: `audit`."""

import click

from reflect.cli.learning.audit_report import print_audit, print_rule
from reflect.cli.options import JUDGES, LEARNING, Invocation, reflect_command, write_options
from reflect.cli.output import print_json, report_change, warn
from reflect.model.guard import LADDER


@reflect_command(
    "audit", LEARNING, "audit", "audit --judge auto", "audit CLAUDE.md:12", "audit CLAUDE.md:12 --guard block"
)
@click.argument("rule", required=False, metavar="[FILE:LINE]")
@click.option(
    "--judge",
    type=click.Choice(JUDGES),
    metavar="NAME",
    help=f"The LLM for other than plain wordings: {', '.join(JUDGES)}.",
)
@click.option(
    "--guard", "action", type=click.Choice(LADDER), help="Turn this rule into a guard that is tied to its line."
)
@click.option("--all", "everything", is_flag=True, help="Show every finding, and the rules that were kept.")
@write_options
def audit(
    session: Invocation,
    rule: str | None,
    judge: str | None,
    action: str | None,
    everything: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Show which rules of CLAUDE.md, AGENTS.md and the like were broken, repeated, or never needed.

    Each is held against this project's sessions since it was written. FILE:LINE shows one rule with all of its
    evidence. Nothing is changed without --guard. Exits 1 if a rule was broken.
    """
    from reflect.guard.sentence import sentence
    from reflect.reports.audit.broken import rule_named

    if action and not rule:
        raise click.UsageError("--guard needs the rule, as in `reflect audit CLAUDE.md:12 --guard warn`.")
    kb = session.open().for_learning()
    if rule and action:
        saved = kb.guards.from_rule(rule, action, dry_run=dry_run)
        assert saved.guard
        message = f"{sentence(saved.guard)}\nSaved as {saved.id}, for as long as {saved.source['file']} has this rule"
        report_change(saved.applied, message, saved.to_json(), as_json=as_json)
        return
    result = kb.audit(judge="none" if dry_run else judge)
    one = rule_named(result, rule) if rule else None
    warn([*result.problems, *result.notices])
    if as_json:
        print_json({"rules": [one.to_json()]} if one else result.to_json())
    elif one:
        print_rule(one)
    else:
        print_audit(result, everything=everything)
    if one.breaks if one else result.broken:
        raise click.exceptions.Exit(1)
