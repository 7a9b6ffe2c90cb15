"""Finding what is wrong: `doctor` and `check`."""

import click

from reflect.cli.options import MAINTENANCE, Invocation, json_option, reflect_command
from reflect.cli.output import print_json, say, say_styled, styled, tell, warn
from reflect.errors import ReflectError
from reflect.reports.doctor.finding import Finding

_COLOURS = {"ok": "green", "info": "blue", "warning": "yellow", "error": "red"}


@reflect_command("doctor", MAINTENANCE, "doctor")
@json_option
def doctor(session: Invocation, as_json: bool) -> None:
    """Check the installation: files, git, indexes, the model, hosts and hooks.

    Exits 1 if there is an error.
    """
    try:
        findings = session.open(download=False, patience=5).doctor()
    except ReflectError as error:
        findings = [Finding("settings", "error", str(error), error.remedy)]
    if as_json:
        print_json([vars(finding) for finding in findings])
    else:
        for finding in findings:
            _show_finding(finding)
    if any(finding.severity == "error" for finding in findings):
        raise click.exceptions.Exit(1)


def _show_finding(finding: Finding) -> None:
    severity = styled(f"{finding.severity:<8}", fg=_COLOURS[finding.severity])
    say_styled(severity, styled(f"{finding.topic:<12} {finding.message}"))
    if finding.remedy:
        say(f"{'':<21}{finding.remedy}", dim=True)


@reflect_command("check", MAINTENANCE, "check", "check --staged", "check --kb kb --range origin/main..HEAD")
@click.option("--staged", is_flag=True, help="Apply path and content guards to what git has staged instead.")
@click.option("--range", "revisions", metavar="BASE..HEAD", help="Apply them to what these commits change instead.")
@json_option
def check(session: Invocation, staged: bool, revisions: str | None, as_json: bool) -> None:
    """Validate the files, and run each guard's own examples.

    Exits 1 if there is an error, such as a change that a guard blocks. Warnings alone do not fail it.
    """
    if staged and revisions is not None:
        raise click.UsageError("Give --staged or --range, not both.")
    if revisions == "":
        raise click.BadParameter("the range is empty", param_hint="--range")
    if staged or revisions:
        guards = session.open().guards
        problems = guards.check_changes(revisions)
        warn(guards.left_out())
    else:
        problems = session.open().check()
    if as_json:
        print_json([vars(problem) for problem in problems])
    elif problems:
        for problem in problems:
            severity = styled(problem.severity, fg="red" if problem.severity == "error" else "yellow")
            say_styled(styled(f"{problem.place}: "), severity, styled(f": {problem.message}"))
    else:
        tell("No problems.")
    if any(problem.severity == "error" for problem in problems):
        raise click.exceptions.Exit(1)
