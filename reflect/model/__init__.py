"""Notes, turns, lifecycle and time. Pure: no I/O, and the time is passed in."""
