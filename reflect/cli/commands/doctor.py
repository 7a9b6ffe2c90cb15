import click

from reflect.cli.options import MAINTENANCE, Session, json_option, reflect_command
from reflect.cli.output import print_json, say, say_styled, styled
from reflect.errors import ReflectError
from reflect.reports.doctor.finding import Finding

_COLOURS = {"ok": "green", "info": "blue", "warning": "yellow", "error": "red"}


@reflect_command("doctor", MAINTENANCE, "doctor")
@json_option
def command(session: Session, as_json: bool) -> None:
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
            _show(finding)
    if any(finding.severity == "error" for finding in findings):
        raise click.exceptions.Exit(1)


def _show(finding: Finding) -> None:
    severity = styled(f"{finding.severity:<8}", fg=_COLOURS[finding.severity])
    say_styled(severity, styled(f"{finding.topic:<12} {finding.message}"))
    if finding.remedy:
        say(f"{'':<21}{finding.remedy}", dim=True)
