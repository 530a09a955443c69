"""Setting up, sending and reading back a diagnosis."""
