"""What the agents and their hooks start: `hook`, `mcp` and `work`."""

import gc

import click

from reflect.cli.options import AGENTS, Invocation, reflect_command


@reflect_command("hook", AGENTS, "hook claude-code < event.json")
@click.argument("host")
@click.option("--event", metavar="NAME", help="The event's name, for a host whose payload lacks it.")
def hook(session: Invocation, host: str, event: str | None) -> None:
    """Answer one hook event on stdin. `reflect install` has the hosts call this.

    It always exits 0. What went wrong shows in `reflect doctor`.
    """
    from reflect.hook import main

    main([host, f"--event={event or ''}", f"--kb={session.path or ''}"])


@reflect_command("mcp", AGENTS, "mcp", "mcp --kb ~/team-kb")
def mcp(session: Invocation) -> None:
    """Serve the knowledge base to an agent, over MCP on stdio.

    Agents start this themselves once `reflect install` has registered it.
    """
    gc.disable()  # The SDK's import builds hundreds of classes, which the collector would only keep scanning.
    from reflect.mcp import serve_stdio

    gc.freeze()
    gc.enable()
    serve_stdio(session.path)


@reflect_command("work", AGENTS, hidden=True)
@click.argument("root")
def work(_session: Invocation, root: str) -> None:
    """Work off what the hooks have queued for one knowledge base. They start this by themselves."""
    from reflect.hook import worker

    worker.work(root)
