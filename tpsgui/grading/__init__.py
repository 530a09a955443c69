"""Rules that settle whether one answer is right."""
