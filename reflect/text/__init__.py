"""Text as people write and save it: decoding, Markdown, sentences. It knows nothing of notes."""
