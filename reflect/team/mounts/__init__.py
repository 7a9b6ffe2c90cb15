"""Servers that are mounted like a team's knowledge base."""
