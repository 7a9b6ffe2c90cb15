import json
import os

import click

from reflect.cli.options import MAINTENANCE, Session, reflect_command, write_options
from reflect.cli.output import print_diff, print_json, print_table, report_change, say, tell, warn
from reflect.model.problem import Problem
from reflect.store.home import config_file, locate
from reflect.store.settings.load import environment_name, find_slot, load_settings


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
def command(
    session: Session, action: str, key: str | None, value: str | None, shared: bool, dry_run: bool, as_json: bool
) -> None:
    """Show the settings and where each comes from, or change one."""
    if (key is None) != (action == "list") or (value is None) == (action == "set"):
        raise click.UsageError("Use `config`, `config get KEY`, `config set KEY VALUE` or `config unset KEY`.")
    if key is None or action == "get":
        _show(session, key, as_json=as_json)
        return
    from reflect.store.settings import edit

    if shared:
        applied = edit.set_shared(session.open().writable(dry_run=dry_run).store, key, value, dry_run=dry_run)
        message = f"Changed {key} in reflect.toml" if applied.paths else "Nothing to change in reflect.toml"
        report_change(applied, message, {"key": key}, as_json=as_json)
    else:
        _report_personal(key, edit.set_personal(key, value, dry_run=dry_run), dry_run=dry_run, as_json=as_json)
    if os.environ.get(variable := environment_name(key)):
        warn([f"{variable} is set, and overrides this"])


def _report_personal(key: str, diff: str, *, dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json({"key": key, "diff": diff, "dry_run": dry_run})
    elif dry_run:
        print_diff(diff)
        tell("Dry run: nothing was changed.")
    else:
        say(f"Changed {key} in {config_file()}" if diff else f"Nothing to change in {config_file()}")


def _show(session: Session, key: str | None, *, as_json: bool) -> None:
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
