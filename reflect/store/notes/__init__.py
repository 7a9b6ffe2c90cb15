"""Note files: where they lie, how they are parsed and how one field of them is edited."""
