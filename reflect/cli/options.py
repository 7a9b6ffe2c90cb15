"""What the commands share: where the knowledge base is, the common flags, and examples in `--help`."""

import importlib
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from reflect.cli.catalogue import MODULE_OF

if TYPE_CHECKING:
    from reflect.api import KnowledgeBase

_F = TypeVar("_F", bound=Callable[..., Any])
SECTIONS = NOTES, LEARNING, AGENTS, TEAM, MAINTENANCE = (
    "Notes",
    "Learning",
    "Agents and guards",
    "Teams and servers",
    "Maintenance",
)
_ABOUT_THE_FOLDER = (
    *("ask", "graph", "list", "log", "recall", "show", "timeline", "trace", "why"),
    *("check", "config", "doctor", "eval", "index", "sync", "ui"),
)
"""Inside a team's or a project's knowledge base, these commands use it. All others use the personal one."""
SUMMARY_CHARS = 120
JUDGES = ("auto", "claude", "codex", "gemini", "openai", "anthropic", "none")


class Invocation:
    """One run of the command line."""

    def __init__(self) -> None:
        self.path: str | None = None
        """As given by `--kb`."""

    def open(self, path: str | None = None, **options: Any) -> "KnowledgeBase":
        """The knowledge base, with progress shown on a terminal. It is closed when the command ends."""
        from reflect.api import KnowledgeBase
        from reflect.cli.output import tell
        from reflect.cli.progress import BAR
        from reflect.store import home

        context, path = click.get_current_context(), path or self.path
        around, named = home.locate(path)
        if context.find_root().invoked_subcommand in _ABOUT_THE_FOLDER:
            kb = context.with_resource(KnowledgeBase(around, **options)).using(named=named)
        else:
            kb = context.with_resource(KnowledgeBase(path, **options))
        if str(kb.root) != around:
            tell(f"Using your personal knowledge base, since this folder's is shared. `--kb {around}` uses that one.")
        kb.workspace.index.progress = BAR
        context.call_on_close(BAR.wipe)
        return kb


class Command(click.Command):
    section = ""
    examples: Sequence[str] = ()

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.examples:
            with formatter.section("Examples"):
                formatter.write("".join(f"  $ reflect {example}\n" for example in self.examples))


class Group(Command, click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each summary is wrapped, where Click would cut it off."""
        shown = sorted((name, command) for name, command in self.commands.items() if not command.hidden)
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.get_short_help_str(SUMMARY_CHARS)) for name, command in shown])


_DEFINED: dict[str, Command] = {}


def load_command(name: str) -> Command:
    """Imports the module that defines it."""
    importlib.import_module(f"reflect.cli.{MODULE_OF[name]}")
    return _DEFINED[name]


def _set_kb(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    session = ctx.ensure_object(Invocation)
    if value == "":
        raise click.BadParameter("the path is empty")
    session.path = value or session.path


def _set_home(_ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    if value:
        os.environ["REFLECT_HOME"] = value


def _all_of(*decorators: Callable[[Any], Any]) -> Callable[[_F], _F]:
    def decorate(function: _F) -> _F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


location_options = _all_of(
    click.option("--kb", type=click.Path(), expose_value=False, callback=_set_kb, help="The knowledge base to use."),
    # For hosts that pass no environment to the programs that they start.
    click.option("--home", type=click.Path(), expose_value=False, callback=_set_home, hidden=True),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Print the diff, and change nothing.")
write_options = _all_of(dry_run_option, json_option)
learn_options = _all_of(
    click.option("--all", "all_projects", is_flag=True, help="Read every project's sessions, not only this one's."),
    click.option(
        "--judge", type=click.Choice(JUDGES), metavar="NAME", help=f"The LLM that judges: {', '.join(JUDGES)}."
    ),
    click.option("--rejudge", is_flag=True, help="Also send the turns that once got no usable answer."),
    click.option("--branch", is_flag=False, flag_value="-", metavar="[NAME]", help="Leave the commit on a new branch."),
    click.option("--explain", is_flag=True, help="Show what each stage turned away, and why."),
    write_options,
)
filter_options = _all_of(
    click.option("--project", metavar="NAME", help="Another project than this one, by name or folder."),
    click.option("--all-projects", is_flag=True, help="Every project."),
    click.option("--kind", "kinds", multiple=True, metavar="KIND", help="Only patterns, memories, episodes…"),
    click.option("--type", "types", multiple=True, metavar="TYPE", help="Only this type: fact, event, preference…"),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only notes with this tag."),
    click.option("--since", metavar="DATE", help="Only what happened from this day on."),
    click.option("--until", metavar="DATE", help="Only what happened up to this day."),
    click.option("--learned-since", metavar="DATE", help="Only what was learned from this day on."),
    click.option("--learned-until", metavar="DATE", help="Only what was learned up to this day."),
    click.option("--as-of", metavar="DATE", help="What was believed then."),
    click.option("--inactive", is_flag=True, help="Also pending, superseded and expired notes."),
)


def filters(all_projects: bool, **given: Any) -> dict[str, Any]:
    """The values of `filter_options` as the arguments of `KnowledgeBase.scope`."""
    project = "*" if all_projects else given["project"]
    return {**given, "project": os.path.abspath(project) if project and project.startswith(".") else project}


def reflect_command(
    name: str, section: str, *examples: str, group: click.Group | None = None, hidden: bool = False
) -> Callable[[Callable[..., Any]], Command]:
    """A command that takes `--kb`, and gets the `Invocation` as its first argument. `group` makes it a sub-command."""

    def decorate(function: Callable[..., Any]) -> Command:
        params = getattr(function, "__click_params__", [])
        wrapped = click.make_pass_decorator(Invocation, ensure=True)(function)
        wrapped.__click_params__ = []  # type: ignore[attr-defined]
        location_options(wrapped).__click_params__.extend(params)  # type: ignore[attr-defined]
        command = click.command(name, cls=Command, hidden=hidden)(wrapped)
        command.section, command.examples = section, examples
        if group:
            group.add_command(command)
        else:
            _DEFINED[name] = command
        return command

    return decorate


def reflect_group(name: str, section: str, summary: str, *examples: str) -> Group:
    group = click.group(name, cls=Group, help=summary)(location_options(lambda: None))
    group.section, group.examples = section, examples
    _DEFINED[name] = group
    return group
