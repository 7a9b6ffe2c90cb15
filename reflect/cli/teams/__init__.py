"""The commands that `reflect help` lists under "Teams and servers"."""
