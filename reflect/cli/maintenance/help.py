"""The whole list of commands: `help`."""

import click

from reflect.cli.catalogue import MODULE_OF
from reflect.cli.options import MAINTENANCE, SECTIONS, SUMMARY_CHARS, Invocation, load_command, reflect_command


@reflect_command("help", MAINTENANCE, "help", "help guard set")
@click.argument("words", nargs=-1, metavar="[COMMAND]...")
def help_(_: Invocation, words: tuple[str, ...]) -> None:
    """List every command, or explain one."""
    root = click.get_current_context().find_root()
    if words:
        root.command.main([*words, "--help"], root.info_name, max_content_width=root.max_content_width)
    formatter = root.make_formatter()
    shown = [command for command in map(load_command, MODULE_OF) if not command.hidden]
    for section in SECTIONS:
        rows = [(str(each.name), each.get_short_help_str(SUMMARY_CHARS)) for each in shown if each.section == section]
        with formatter.section(section):
            formatter.write_dl(rows)
    click.echo(formatter.getvalue(), nl=False)
