"""Runs guards over past sessions: where each applied, where it would have fired, and what the person made of that."""
