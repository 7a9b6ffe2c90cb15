"""Files, git, the ledger, settings, project identity, redaction and local state."""
