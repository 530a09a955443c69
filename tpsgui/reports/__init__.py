"""Races as files to share, one module for each format."""
