"""The index in PostgreSQL, which several servers can share, with the local one to fall back on."""
