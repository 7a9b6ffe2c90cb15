"""The `reflect` group: finds commands, and presents errors once for all of them."""

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from reflect import __version__
from reflect.cli.catalogue import EVERYDAY, MODULE_OF
from reflect.cli.options import Invocation, learn_options, load_command, location_options
from reflect.cli.output import show_warnings
from reflect.errors import ReflectError


class App(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in MODULE_OF else None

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

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """One screen. The options are those of `learn`, whose help has them."""
        with formatter.section("Every day"):
            formatter.write_dl(list(EVERYDAY.items()))
        formatter.write_paragraph()
        formatter.write_text("`reflect help` lists all commands, and `reflect COMMAND --help` explains one.")
        formatter.write_text("`--kb PATH` names the knowledge base, and `--version` shows the version.")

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
    """Learn what you keep telling your agents, and put it back in front of them."""
    if ctx.invoked_subcommand is None:
        from reflect.cli.learning.learn import run_learning

        run_learning(ctx.ensure_object(Invocation), (), **options)
    elif given := [param.opts[0] for param in ctx.command.params if options.get(param.name or "")]:
        ctx.fail(f"Put {given[0]} after the command's name.")


def run() -> None:
    atexit.register(gc.freeze)  # The collector's last walk over every loaded module is a tenth of a short command.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    show_warnings()
    colour = False if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" else None
    app(prog_name="reflect", color=colour, help_option_names=["-h", "--help"], max_content_width=110)
