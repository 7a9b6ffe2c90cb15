"""Servers as knowledge bases: `mount`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from reflect.cli.options import TEAM, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import print_json, report_write, say, tell, warn
from reflect.model.note import TYPES
from reflect.text.decoding import decode
from reflect.text.strings import count, one_line

if TYPE_CHECKING:
    from reflect.team.mounts.mounts import Mounts

mount_group = reflect_group(
    "mount",
    TEAM,
    "Use a server like a team's knowledge base, with local answers while it is down.",
    "mount add https://memory.example.com",
    'mount remember "Staging runs Postgres 16"',
    "mount list",
)
_NONE_MOUNTED = "No server is mounted. `reflect mount add URL` mounts one."
_to_option = click.option("--to", metavar="URL", help="Which server, if several are mounted.")


def _mounts(session: Invocation) -> "Mounts":
    from reflect.team.mounts.mounts import Mounts

    return Mounts(session.open().workspace)


def _report(result: dict[str, Any], message: str, as_json: bool) -> None:
    report_write(result, message, diff=result.get("diff", ""), dry_run=result.get("dry_run", False), as_json=as_json)
    if result.get("error") and not as_json:
        warn([result["error"]])


def _write(session: Invocation, operation: str, to: str | None, dry_run: bool, as_json: bool, **body: Any) -> None:
    result = _mounts(session).write(operation, body, to=to, dry_run=dry_run)
    sent = f"The server has it: {result['note']['id']}" if "note" in result else "The server has it."
    _report(result, "Kept in the outbox, until the server answers." if result["queued"] else sent, as_json)


@reflect_command("add", TEAM, "mount add https://memory.example.com < token.txt", group=mount_group)
@click.argument("url")
@write_options
def add(session: Invocation, url: str, dry_run: bool, as_json: bool) -> None:
    """Mount a server, or change its token. The token is asked for, or read from stdin."""
    if sys.stdin.isatty():
        token = click.prompt("Token (none for an open server)", "", hide_input=True, show_default=False, err=True)
    else:
        token = decode(sys.stdin.buffer.read())[0]
    result = _mounts(session).add(url, token.strip(), dry_run=dry_run)
    _report(result, f"Mounted {result['url']}. To use its notes, run `reflect trust {result['url']}`.", as_json)


@reflect_command("remove", TEAM, "mount remove https://memory.example.com", group=mount_group)
@click.argument("url")
@click.option("--discard", is_flag=True, help="Give up the writes that have not reached it.")
@write_options
def remove(session: Invocation, url: str, discard: bool, dry_run: bool, as_json: bool) -> None:
    """Unmount a server, and delete its token and notes from this machine."""
    _report(_mounts(session).remove(url, discard=discard, dry_run=dry_run), f"Unmounted {url}.", as_json)


@reflect_command("list", TEAM, "mount list", group=mount_group)
@json_option
def list_(session: Invocation, as_json: bool) -> None:
    """Show each mounted server, and what waits in its outbox."""
    found = _mounts(session).status()
    if as_json:
        print_json(found)
        return
    for each in found:
        say(f"{each['url']}{'' if each['trusted'] else '  (not trusted)'}", bold=True)
        warn(filter(None, [each["error"]]))
        for write in each["outbox"]:
            about = one_line(write["body"].get("text") or write["body"].get("id", ""), 80)
            say(f"  {write['operation']} {about}: {write['refused'] or 'waiting'}")
        if any(write["refused"] for write in each["outbox"]):
            tell(f"Refused writes stay in {each['outbox_folder']} until you delete them.")
    if not found:
        tell(_NONE_MOUNTED)


@reflect_command("sync", TEAM, "mount sync", group=mount_group)
@write_options
def sync(session: Invocation, dry_run: bool, as_json: bool) -> None:
    """Send each outbox and refresh each local copy now. Exits 1 if a server is down or has refused a write."""
    mounts = _mounts(session)
    done = {} if dry_run else {each.url: {"sent": len(each.sent), "error": each.error} for each in mounts.sync()}
    servers: list[dict[str, Any]] = [server | {"sent": 0} | done.get(server["url"], {}) for server in mounts.status()]
    if as_json:
        print_json(servers)
    elif not servers:
        tell(_NONE_MOUNTED)
    else:
        for server in servers:
            say(f"{server['url']}: sent {count(server['sent'], 'write')}, {len(server['outbox'])} left in the outbox")
    errors = [server["error"] for server in servers if server["error"]]
    errors += [write["refused"] for server in servers for write in server["outbox"] if write["refused"]]
    warn(errors)
    if errors and not dry_run:
        sys.exit(1)


@reflect_command("remember", TEAM, 'mount remember "I review on Fridays" --context personal', group=mount_group)
@click.argument("text")
@click.option("--type", type=click.Choice(TYPES, case_sensitive=False), help="What sort of memory it is.")
@click.option("--context", metavar="CONTEXT", help="Who sees it: team (the default), personal or agent:NAME.")
@click.option("--project", metavar="NAME", help="The project that it holds for. By default, all.")
@click.option("--occurred-at", metavar="DATE", help="When it happened.")
@click.option("--tag", "tags", multiple=True, help="A label. May be repeated.")
@_to_option
@write_options
def remember(session: Invocation, /, **options: Any) -> None:
    """Add a memory on the server."""
    _write(session, "remember", **options)


@reflect_command("correct", TEAM, 'mount correct m-staging-51be "Staging runs Postgres 17"', group=mount_group)
@click.argument("id")
@click.argument("text")
@_to_option
@write_options
def correct(session: Invocation, /, **options: Any) -> None:
    """Supersede one of the server's notes."""
    _write(session, "correct", **options)


@reflect_command("forget", TEAM, "mount forget m-staging-51be", group=mount_group)
@click.argument("id")
@_to_option
@write_options
def forget(session: Invocation, /, **options: Any) -> None:
    """Expire one of the server's notes."""
    _write(session, "forget", **options)
