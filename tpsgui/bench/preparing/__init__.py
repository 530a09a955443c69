"""What is worked out before a benchmark sends anything."""
