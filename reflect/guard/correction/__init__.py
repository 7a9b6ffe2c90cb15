"""Reads a guard out of a correction: its words, and the calls on either side of them."""
