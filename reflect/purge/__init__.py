"""Removes a note, a piece of text or stored secrets from the files, the cache, the local state and git history."""
