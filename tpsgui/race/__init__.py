"""Runs one race, for the window and the terminal alike."""
