"""Every use of git, as small named operations. Only this package runs git or reads its output."""

in_hook = False
"""Set by an agent's hook. It rarely needs git, and then has no time to import GitPython."""
