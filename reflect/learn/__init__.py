"""Turns become episodes, corrections, patterns and skills, proposed as one `Change`."""
