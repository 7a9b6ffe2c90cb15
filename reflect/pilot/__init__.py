"""`reflect pilot`: acceptance tests that drive the Python API, in scratch knowledge bases."""
