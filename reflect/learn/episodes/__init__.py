"""Episodes: one page for each session, with what the person typed and what came of it."""

FILLED_IN = "outcomes filled in"
"""The turn log's mark, set once the episodes of release 0.1.0 have been given what the log has for them."""
