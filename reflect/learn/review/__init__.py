"""What waits for the person, as one queue of cards, and their verdicts on it."""
