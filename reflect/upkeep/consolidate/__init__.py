"""Turns events that recur into observations and procedures."""
