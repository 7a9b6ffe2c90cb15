"""Corrections and patterns: how they are made, joined, superseded and repaired."""
