"""Setting up: `init`, `config` and `completion`."""

import json
import os

import click

from reflect.cli.options import MAINTENANCE, Invocation, reflect_command, write_options
from reflect.cli.output import print_json, print_table, report_change, report_write, say, tell, warn
from reflect.model.problem import Problem
from reflect.store.home import config_file, locate
from reflect.store.settings.load import environment_name, find_slot, load_settings


@reflect_command(
    "init",
    MAINTENANCE,
    "init",
    "init kb",
    "init ~/notes",
    "init --from git@example.com:me/lessons.git",
    "init --encrypt",
)
@click.argument("folder", required=False, type=click.Path(), metavar="[DIR]")
@click.option("--from", "url", metavar="URL", help="Clone your own knowledge base, and trust it.")
@click.option("--encrypt", is_flag=True, help="Have git store every note encrypted, with git-crypt.")
@click.option("--key", type=click.Path(exists=True, dir_okay=False), help="The key that unlocks an encrypted clone.")
@write_options
def init(
    session: Invocation,
    folder: str | None,
    url: str | None,
    encrypt: bool,
    key: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Make a knowledge base, adopt a folder of Markdown, or clone your own.

    Without DIR it makes your personal one. Inside a code repository, changes are left for you to commit.
    """
    from reflect.team.starting import key_file_of, start

    kb = session.open(folder or session.path or locate()[0])
    applied = start(kb.workspace, url=url, encrypt=encrypt, key=key, dry_run=dry_run)
    if applied.paths:
        message = f"{'Cloned your' if url else 'Made a'} knowledge base in {kb.root}"
    else:
        message = f"{kb.root} is unlocked." if key else f"{kb.root} is a knowledge base already."
    if url and dry_run and not as_json:
        tell("\n".join(applied.paths))
    key_path = key_file_of(kb.workspace.store)
    key_file = str(key_path) if key_path else None
    report_change(applied, message, {"root": str(kb.root), "key": key_file}, as_json=as_json)
    if encrypt and key_file:
        tell(f"The key is {key_file}. Keep a copy: without it, nobody can read the remote.")
        tell("On another machine, run `reflect init --from URL --key FILE`.")


@reflect_command(
    "config",
    MAINTENANCE,
    "config",
    "config get embedding.model",
    "config set judge.backend claude",
    "config set --shared half_life.event 60",
    "config unset judge.backend",
)
@click.argument("action", type=click.Choice(("list", "get", "set", "unset")), default="list")
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--shared", is_flag=True, help="Change the knowledge base's reflect.toml, not your own config.toml.")
@write_options
def config(
    session: Invocation, action: str, key: str | None, value: str | None, shared: bool, dry_run: bool, as_json: bool
) -> None:
    """Show the settings and where each comes from, or change one."""
    if (key is None) != (action == "list") or (value is None) == (action == "set"):
        raise click.UsageError("Use `config`, `config get KEY`, `config set KEY VALUE` or `config unset KEY`.")
    if key is None or action == "get":
        _show_settings(session, key, as_json=as_json)
        return
    from reflect.store.settings import edit
    from reflect.workspace.shared_settings import set_shared

    if shared:
        applied = set_shared(session.open().workspace, key, value, dry_run=dry_run)
        message = f"Changed {key} in reflect.toml" if applied.paths else "Nothing to change in reflect.toml"
        report_change(applied, message, {"key": key}, as_json=as_json)
    else:
        diff = edit.set_personal(key, value, dry_run=dry_run)
        message = f"Changed {key} in {config_file()}" if diff else f"Nothing to change in {config_file()}"
        data = {"key": key, "diff": diff, "dry_run": dry_run}
        report_write(data, message, diff=diff, dry_run=dry_run, as_json=as_json)
    if os.environ.get(variable := environment_name(key)):
        warn([f"{variable} is set, and overrides this"])


def _show_settings(session: Invocation, key: str | None, *, as_json: bool) -> None:
    settings = load_settings(locate(session.path)[0])
    warn(Problem(*warning) for warning in settings.warnings)
    if key is not None:
        current = getattr(*find_slot(settings, key))
        say(current if isinstance(current, str) and not as_json else json.dumps(current))
    elif as_json:
        print_json(settings.as_mapping())
    else:
        values = settings.as_mapping().items()
        print_table([(name, json.dumps(each), settings.origins.get(name, "")) for name, each in values])


@reflect_command(
    "completion",
    MAINTENANCE,
    "completion bash >> ~/.bashrc",
    "completion fish > ~/.config/fish/completions/reflect.fish",
)
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
def completion(_: Invocation, shell: str) -> None:
    """Print the script that makes your shell complete reflect's commands."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(click.get_current_context().find_root().command, {}, "reflect", "_REFLECT_COMPLETE").source())
