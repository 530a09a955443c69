"""Sentences, tables and chart data. Nothing here compares a figure with a threshold."""
