"""The full-screen view for an audience."""
