"""The watcher: reindexes on every change, and is the warm process that the CLI and hooks ask."""
