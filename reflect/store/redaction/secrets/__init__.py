"""The rules that find a secret: by its shape, its name, its place or its randomness."""
