"""Checking answers in the window: the blind review, lost pairs and the judge."""
