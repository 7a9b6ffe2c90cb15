"""Resumable tasks: work that outlives the agent doing it."""
