"""The knowledge base over HTTP. Its modules need the `server` extra, except `tokens` and `options`."""
