import json

import click

from reflect.cli.options import MAINTENANCE, Session, reflect_command, write_options
from reflect.cli.output import print_diff, print_json, print_table, report_change, say, warn
from reflect.store.home import config_file, locate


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
    from reflect.store.settings import edit, load

    if (key is None) != (action == "list") or (value is None) == (action == "set"):
        raise click.UsageError("Use `config`, `config get KEY`, `config set KEY VALUE` or `config unset KEY`.")
    if key and action != "get":
        if shared:
            applied = edit.set_shared(session.open().writable(dry_run=dry_run).store, key, value, dry_run=dry_run)
            report_change(applied, f"Changed {key} in reflect.toml", {"key": key}, as_json=as_json)
            return
        diff = edit.set_personal(key, value, dry_run=dry_run)
        if as_json:
            print_json({"key": key, "diff": diff, "dry_run": dry_run})
        elif dry_run:
            print_diff(diff)
        else:
            say(f"Changed {key} in {config_file()}")
        return
    settings = load.load_settings(locate(session.path)[0])
    warn(f"{path}:{line}: {message}" for path, line, message in settings.warnings)
    if key:
        current = getattr(*load.find_slot(settings, key))
        say(current if isinstance(current, str) and not as_json else json.dumps(current))
    elif as_json:
        print_json(settings.as_mapping())
    else:
        print_table(
            [(name, json.dumps(each), settings.origins.get(name, "")) for name, each in settings.as_mapping().items()]
        )
