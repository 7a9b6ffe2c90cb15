"""Lessons that travel: sync, sharing, trust, and messages between agents."""
