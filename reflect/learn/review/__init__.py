"""What waits for the person, and their verdicts on it."""
