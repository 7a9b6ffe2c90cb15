import click

from reflect.cli.explaining import trace_lines
from reflect.cli.options import NOTES, Session, json_option, reflect_command
from reflect.cli.output import print_json, say


@reflect_command("trace", NOTES, "trace", "trace t-3f9a81d0c2")
@click.argument("trace_id", required=False, metavar="[ID]")
@json_option
def command(session: Session, trace_id: str | None, as_json: bool) -> None:
    """Explain an earlier recall or injection, by default the latest.

    ID is the `trace` of `reflect recall --json`, or the one that `reflect why` names.
    """
    trace = session.open().trace(trace_id)
    if as_json:
        print_json(trace)
    else:
        say("\n".join(trace_lines(trace)))
