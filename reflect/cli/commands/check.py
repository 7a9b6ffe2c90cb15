import click

from reflect.cli.options import MAINTENANCE, Session, json_option, reflect_command
from reflect.cli.output import print_json, say_styled, styled, tell


@reflect_command("check", MAINTENANCE, "check", "check --json")
@json_option
def command(session: Session, as_json: bool) -> None:
    """Validate the files, and run each guard's own examples.

    Exits 1 if there is an error. Warnings alone do not fail it.
    """
    problems = session.open().check()
    if as_json:
        print_json([vars(problem) for problem in problems])
    for problem in problems if not as_json else ():
        where = f"{problem.path}:{problem.line}" if problem.line else problem.path
        severity = styled(problem.severity, fg="red" if problem.severity == "error" else "yellow")
        say_styled(styled(f"{where}: "), severity, styled(f": {problem.message}"))
    if not problems:
        tell("No problems.")
    if any(problem.severity == "error" for problem in problems):
        raise click.exceptions.Exit(1)
