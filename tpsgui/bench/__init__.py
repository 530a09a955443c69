"""Benchmarks: their workloads, forecasts, schedulers and analysis."""
