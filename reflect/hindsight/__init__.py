"""A copy of chosen notes in a Hindsight server, and searches of it that lead back to the files."""
