"""The commands that `reflect help` lists under "Maintenance"."""
