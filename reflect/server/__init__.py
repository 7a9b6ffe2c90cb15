"""The knowledge base over HTTP. Its modules need the `server` extra, except `tokens` and `options`."""

from importlib.util import find_spec

from reflect.errors import Unavailable


def require_extra() -> None:
    """Says what to install, before an import fails."""
    for name in ("fastapi", "uvicorn", "prometheus_client", "markdown_it"):
        if find_spec(name) is None:
            remedy = 'Install reflect with its `server` extra: in its folder, run `pipx install --force ".[server]"`.'
            raise Unavailable(f"this command needs {name}", remedy)
