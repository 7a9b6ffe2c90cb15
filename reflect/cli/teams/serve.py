"""The HTTP server and the web page: `serve` and `ui`."""

import os
import threading
from pathlib import Path
from socket import socket
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from reflect.cli.options import TEAM, Invocation, reflect_command
from reflect.cli.output import say, tell, warn
from reflect.errors import ReflectError, Unavailable
from reflect.server import require_extra
from reflect.server.options import DEFAULT_PORT, TOKENS_HELP, Address, Limits

if TYPE_CHECKING:
    from reflect.api import KnowledgeBase

USUAL_PORT = 8766


@reflect_command(
    "serve",
    TEAM,
    "serve",
    "serve --host 0.0.0.0 --remote 'git@example.com:memory/{namespace}.git'",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="The port to listen on. 0 takes any that is free.",
)
@click.option(
    "--host",
    default=Address.host,
    show_default=True,
    help="The address to listen on. Any but a loopback address needs tokens.",
)
@click.option(
    "--name", "names", multiple=True, help="A host name to answer to, as behind a proxy. Needs tokens. May be repeated."
)
@click.option("--tokens", type=click.Path(dir_okay=False), envvar="REFLECT_TOKENS", help=TOKENS_HELP)
@click.option(
    "--namespaces",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of the other namespaces than `default`. By default, namespaces/ in REFLECT_HOME.",
)
@click.option(
    "--remote", metavar="URL", help="A git remote to push each write to before answering. May hold {namespace}."
)
@click.option(
    "--sync-seconds",
    type=click.FloatRange(min=0.1),
    default=5,
    show_default=True,
    help="How often to pull from the remote.",
)
@click.option(
    "--max-bytes", type=click.IntRange(min=1), default=Limits.body_bytes, show_default=True, help="The largest request."
)
@click.option(
    "--rate",
    type=click.IntRange(min=0),
    default=Limits.per_minute,
    show_default=True,
    help="Requests a minute for one caller. 0 is no limit.",
)
def serve(
    session: Invocation,
    port: int,
    host: str,
    names: tuple[str, ...],
    tokens: str | None,
    namespaces: Path | None,
    remote: str | None,
    sync_seconds: float,
    max_bytes: int,
    rate: int,
) -> None:
    """Serve the HTTP API, MCP and the web page, until interrupted."""
    require_extra()
    from reflect.api import KnowledgeBase
    from reflect.mcp import build_server
    from reflect.server import page
    from reflect.server.app import create_app
    from reflect.server.namespaces import DEFAULT, Namespaces
    from reflect.server.running import listen, run
    from reflect.server.telemetry import spans_from_environment
    from reflect.server.tokens import Tokens
    from reflect.store.home import locate
    from reflect.watch.events import Changes
    from reflect.watch.serving import warm_up

    root, accepted = locate(session.path)[0], Tokens(tokens)
    if tokens and not accepted.in_use:
        raise Unavailable(f"there is no file {tokens}", f"Make it with `reflect token create NAME --tokens {tokens}`.")
    # Callers are elsewhere, so the project that the server happens to be started in is not theirs.
    with KnowledgeBase(root, cwd=os.path.abspath(os.sep)) as kb:
        served = Namespaces(kb, folder=namespaces, remote=remote, watch=Changes, sync_seconds=sync_seconds)
        app = create_app(
            served,
            tokens=accepted,
            address=Address(host, names),
            limits=Limits(max_bytes, rate),
            extensions=[page.mount],
            mcp=build_server,
            spans=spans_from_environment(),
        )
        listener, url = listen(host, port)
        with listener:
            if not accepted.in_use or any(token.namespace == DEFAULT for token in accepted.all()):
                warm_up(served.open(DEFAULT).workspace)
            who = "for those with a token" if accepted.in_use else "on this machine, with no token"
            tell(f"Serving {kb.root} at {url} {who}")
            run(app, listener)


@reflect_command("ui", TEAM, "ui", "ui p-use-uv-not-pip-81d0", "ui --no-open --port 9000")
@click.argument("id", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"The port to listen on. By default {USUAL_PORT}, or any if that is taken.",
)
@click.option("--no-open", is_flag=True, help="Only print the link, and open no browser.")
def ui(session: Invocation, id: str | None, port: int | None, no_open: bool) -> None:
    """Open the web page: sessions, review, search and history.

    With an ID it opens at that note. It runs until interrupted.
    """
    require_extra()
    import webbrowser

    from reflect.server import page
    from reflect.server.app import create_app
    from reflect.server.page.launch import Launch
    from reflect.server.running import run
    from reflect.watch.events import Changes

    kb, launch, context = session.open(), Launch(), click.get_current_context()
    kb.workspace.readable()
    place = f"note/{quote(kb.get(id).id, safe='')}" if id else ""
    listener, url = _listen(port)
    context.with_resource(listener)
    changes = Changes(str(kb.root), threading.Event())
    if kb.root.is_dir():
        warn(list(filter(None, [changes.start()])))
        context.call_on_close(changes.stop)
        kb.workspace.index.changes = changes.take
    app = create_app(kb, launch_token=launch.token, extensions=[page.mount, launch.mount])
    tell(f"Showing {kb.root} until you press Ctrl-C. Anybody on this machine who has this link can edit it.")
    say(f"{url}/#/{place}?token={launch.token}")
    if not no_open:
        threading.Thread(target=webbrowser.open, args=[f"{url}/#/{place}?code={launch.code}"], daemon=True).start()
    (warming := threading.Thread(target=_warm_up, args=[kb], daemon=True)).start()
    context.call_on_close(warming.join)
    run(app, listener)


def _listen(port: int | None) -> tuple[socket, str]:
    from reflect.server.running import listen

    try:
        return listen("127.0.0.1", USUAL_PORT if port is None else port)
    except Unavailable:
        if port is not None:
            raise
        return listen("127.0.0.1", 0)


def _warm_up(kb: "KnowledgeBase") -> None:
    from reflect.watch.serving import warm_up

    try:
        warm_up(kb.workspace)
    except ReflectError as error:
        warn([f"search is not ready: {error}"])
