"""The `reflect` group: finds commands, and presents errors once for all of them."""

import importlib
import io
import os
import sys
from typing import Any

import click

from reflect import __version__
from reflect.cli import commands
from reflect.cli.options import SECTIONS, SUMMARY_CHARS, Session, learn_options, location_options
from reflect.cli.output import show_warnings
from reflect.errors import ReflectError

_EVERYDAY_ORDER = ("recall", "remember", "review", "why", "install")


class App(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(commands.__path__[0])
        return sorted(name[:-3].rstrip("_") for name in files if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = f"{cmd_name}_" if cmd_name in ("import", "list") else cmd_name
        found: click.Command = importlib.import_module(f"{commands.__name__}.{name}").command
        return found

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in self.list_commands(ctx):
            from difflib import get_close_matches

            hint = ""
            if near := get_close_matches(args[0], self.list_commands(ctx), n=1):
                hint = f" Did you mean {near[0]!r}?"
            elif os.path.exists(args[0]):
                hint = " To learn from it, run `reflect learn PATH`."
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = sorted(self.list_commands(ctx), key=lambda name: (*_EVERYDAY_ORDER, name).index(name))
        found = {name: command for name in names if (command := self.get_command(ctx, name)) and not command.hidden}
        for section in SECTIONS:
            rows = [
                (name, each.get_short_help_str(SUMMARY_CHARS))
                for name, each in found.items()
                if getattr(each, "section", "") == section
            ]
            if rows:
                with formatter.section(section):
                    formatter.write_dl(rows)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ReflectError as error:
            from reflect.text.strings import printable

            raise click.ClickException(printable(error.explain())) from error
        except BrokenPipeError:
            raise  # Click ends quietly on it.
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from error


@click.group(cls=App, invoke_without_command=True, subcommand_metavar="[COMMAND [ARGS]...]")
@location_options
@learn_options
@click.version_option(__version__, prog_name="reflect", message="%(prog)s %(version)s")
@click.pass_context
def app(ctx: click.Context, /, **options: Any) -> None:
    """Learn what you keep telling your coding agents, and put it back in front of them.

    With no command, reflect reads this project's new agent sessions and commits what they teach.
    """
    if ctx.invoked_subcommand is None:
        from reflect.cli.learning import learn

        learn(ctx.ensure_object(Session), (), **options)
    elif given := [param.opts[0] for param in ctx.command.params if options.get(param.name or "")]:
        ctx.fail(f"Put {given[0]} after the command's name.")


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    show_warnings()
    colour = False if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" else None
    app(prog_name="reflect", color=colour, help_option_names=["-h", "--help"], max_content_width=110)
