"""`reflect eval`: scores recall on questions with known answers."""
