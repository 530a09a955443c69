"""Everything known about one reply."""
