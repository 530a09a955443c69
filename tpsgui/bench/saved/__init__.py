"""Benchmarks in the history."""
