"""Who may use the server: `token`."""

import click

from reflect.cli.options import TEAM, Invocation, json_option, reflect_command, reflect_group, write_options
from reflect.cli.output import end_dry_run, print_json, print_listing, print_result, say, tell
from reflect.server.options import TOKENS_HELP

token_group = reflect_group(
    "token",
    TEAM,
    "Make, list and revoke the tokens that `reflect serve` accepts.",
    "token create alice",
    "token create ci-bot --role agent --namespace shop",
    "token list",
    "token revoke alice",
)
_file_option = click.option("--tokens", type=click.Path(dir_okay=False), envvar="REFLECT_TOKENS", help=TOKENS_HELP)


@reflect_command(
    "create", TEAM, "token create alice", "token create prometheus --role admin --read-only", group=token_group
)
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(("person", "agent", "admin")),
    default="person",
    show_default=True,
    help="A person or an agent sees the team's notes and their own. An admin sees all.",
)
@click.option("--namespace", default="default", show_default=True, help="The one knowledge base that it opens.")
@click.option("--read-only", is_flag=True, help="Let it read, and change nothing.")
@_file_option
@write_options
def create(
    _: Invocation,
    name: str,
    role: str,
    namespace: str,
    read_only: bool,
    tokens: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Make a token and print it, this once. NAME goes on its commits, and owns its private notes."""
    from reflect.server.tokens import Tokens

    token, secret = Tokens(tokens).create(name, role, namespace, read_only=read_only, dry_run=dry_run)
    if as_json:
        print_json({**token.to_json(), "token": None if dry_run else secret, "dry_run": dry_run})
    elif dry_run:
        end_dry_run(remark=f"It would make a token for the {role} {name} in the namespace {namespace}.")
    else:
        say(secret)
        tell(f"Token {token.id}, for the {role} {name} in the namespace {namespace}. Only its hash is kept.")


@reflect_command("list", TEAM, "token list", group=token_group)
@_file_option
@json_option
def list_(_: Invocation, tokens: str | None, as_json: bool) -> None:
    """List the tokens, without their secrets."""
    from reflect.server.tokens import Tokens

    found = Tokens(tokens).all()
    rows = []
    for token in found:
        access = "read-only" if token.read_only else ""
        state = "revoked" if token.revoked_at else access
        rows.append((token.id, token.name, token.role, token.namespace, token.created_at[:10], state))
    heading = ("id", "name", "role", "namespace", "made", "")
    empty = "No tokens yet. `reflect token create NAME` makes one."
    print_listing([token.to_json() for token in found], rows, heading, empty=empty, as_json=as_json)


@reflect_command("revoke", TEAM, "token revoke alice", group=token_group)
@click.argument("name", metavar="ID_OR_NAME")
@_file_option
@write_options
def revoke(_: Invocation, name: str, tokens: str | None, dry_run: bool, as_json: bool) -> None:
    """End one token, or all with one name. A running server refuses it from the next request on."""
    from reflect.server.tokens import Tokens

    ended = Tokens(tokens).revoke(name, dry_run=dry_run)
    text = "\n".join(f"{'Would revoke' if dry_run else 'Revoked'} {token.id} ({token.name})" for token in ended)
    print_result({"revoked": [token.to_json() for token in ended], "dry_run": dry_run}, text, as_json=as_json)
