"""Benchmarks: plans, workloads, rounds and verdicts."""
