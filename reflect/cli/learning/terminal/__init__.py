"""`reflect review` at the terminal."""
