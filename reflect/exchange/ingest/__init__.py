"""`reflect ingest`: documents and code, copied into `knowledge/`."""
