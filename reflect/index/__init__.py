"""The cache: a SQLite catalogue, a keyword index and vectors, all rebuilt from the files."""
