"""The commands that `reflect help` lists under "Agents and guards"."""
