import click

from reflect.cli.options import MAINTENANCE, Session, json_option, reflect_command
from reflect.cli.output import print_json, say_styled, styled
from reflect.store.settings.sections import Hindsight


@reflect_command("pilot", MAINTENANCE, "pilot", "pilot --mode hybrid")
@click.option("--mode", type=click.Choice(Hindsight.choices["mode"]), help="Default: the setting hindsight.mode.")
@json_option
def command(session: Session, mode: str | None, as_json: bool) -> None:
    """Run five acceptance tests with your settings.

    They use scratch knowledge bases and scratch Hindsight banks, and none of your notes. Exits 1 if one fails.
    """
    from reflect.api.pilot import pilot

    settings, checks = session.open().store.settings, []
    for check in pilot(settings, mode):
        checks.append(check)
        if not as_json:
            mark = styled("pass", fg="green") if check.passed else styled("FAIL", fg="red")
            say_styled(mark, styled(f"  {check.name:10}  {check.detail}"))
    passed = all(check.passed for check in checks)
    if as_json:
        print_json({"mode": mode or settings.hindsight.mode, "passed": passed, "tests": list(map(vars, checks))})
    if not passed:
        raise click.exceptions.Exit(1)
