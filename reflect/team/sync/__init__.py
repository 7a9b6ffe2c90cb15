"""`reflect sync`: commits hand edits, pulls, merges and pushes."""
