import click

from reflect.cli.options import AGENTS, Session, reflect_command, write_options
from reflect.cli.wiring import present, project_folder, scope_option


@reflect_command("uninstall", AGENTS, "uninstall", "uninstall codex --scope project")
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@scope_option
@write_options
def command(_session: Session, hosts: tuple[str, ...], scope: str, dry_run: bool, as_json: bool) -> None:
    """Take out what `install` added, from these hosts or from all.

    The knowledge base is left as it is.
    """
    from reflect.hosts.wiring.operations import uninstall

    outcomes = uninstall(hosts, project=project_folder(scope), dry_run=dry_run)
    present(outcomes, "removed", "nothing to remove", dry_run=dry_run, as_json=as_json)
