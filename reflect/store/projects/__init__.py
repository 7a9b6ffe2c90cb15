"""Which project a folder belongs to, and what this machine has recorded of that."""
