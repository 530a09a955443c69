"""Sends requests and records what happens, for races and benchmarks, window and terminal alike."""
