"""What each agent host sends and writes. Hooks import this package, so it imports nothing itself."""
