"""A benchmark's statistics and decision, put into sentences, tables and chart data."""
