from pathlib import Path

import click

from reflect.cli.judge_offer import offer_judge
from reflect.cli.options import EVERYDAY, Session, reflect_command, write_options
from reflect.cli.wiring import present, project_folder, scope_option
from reflect.store import home


@reflect_command("install", EVERYDAY, "install", "install codex --scope project --dry-run")
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@scope_option
@write_options
def command(session: Session, hosts: tuple[str, ...], scope: str, dry_run: bool, as_json: bool) -> None:
    """Wire up your agents: hooks, the MCP server and the /reflect skill.

    HOST is claude-code, codex, gemini, copilot, cursor or hermes. With none, those found on this machine are wired.
    Your own settings are kept.
    """
    from reflect.hosts.wiring.operations import install

    root, named = home.locate(session.path)
    if named:
        session.open().store.require_folder()
    outcomes = install(hosts, project=project_folder(scope), kb=Path(root) if named else None, dry_run=dry_run)
    present(outcomes, "installed", "nothing to change", dry_run=dry_run, as_json=as_json)
    if not (dry_run or as_json):
        offer_judge(session.open(), all_projects=True, unless_idle=False)
