"""What this machine remembers outside git: the turn log, activity, the queue and trust."""
