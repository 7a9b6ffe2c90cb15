"""What passes between a knowledge base and other tools' files: export, import and ingest."""
