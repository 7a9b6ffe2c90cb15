"""Learns what people keep telling their coding agents, and keeps it as plain files in git."""

__version__ = "0.1.0"
