"""The one reading of CLAUDE.md, AGENTS.md and their like: which files each host loads, and the rules in them."""
