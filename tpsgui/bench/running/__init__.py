"""A benchmark under way."""
