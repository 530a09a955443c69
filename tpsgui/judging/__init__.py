"""Checking answers by votes: the blind review, and the judge model."""
