"""`reflect doctor`: the health of the installation."""
