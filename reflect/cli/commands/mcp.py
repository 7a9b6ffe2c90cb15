import gc

from reflect.cli.options import AGENTS, Session, reflect_command


@reflect_command("mcp", AGENTS, "mcp", "mcp --kb ~/team-kb")
def command(session: Session) -> None:
    """Serve the knowledge base to an agent, over MCP on stdio.

    Agents start this themselves once `reflect install` has registered it.
    """
    gc.disable()  # The SDK's import builds hundreds of classes, which the collector would only keep scanning.
    from reflect.mcp import serve_stdio

    gc.freeze()
    gc.enable()
    serve_stdio(session.path)
