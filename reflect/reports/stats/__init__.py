"""`reflect stats`: whether each lesson worked, and what that cost."""
