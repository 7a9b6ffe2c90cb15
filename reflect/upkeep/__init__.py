"""Jobs that keep a knowledge base in shape."""
