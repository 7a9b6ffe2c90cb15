"""Makes skills from what the person keeps asking for."""
