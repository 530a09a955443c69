"""Timelines and the figures worked out from them. Pure: no I/O."""
